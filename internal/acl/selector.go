package acl

import (
	"slices"
	"strings"

	"github.com/sorrel-db/sorrel/internal/words"
)

// A Selector is one set of permissions. A request must fit wholly within one of its user's.
type Selector struct {
	commands       commandSet
	keys, channels patternSet
}

// A dialect is what the meaning of a rule depends on.
type dialect struct {
	catalog     *Catalog
	allChannels bool // a new selector starts with them
}

func (d dialect) newSelector() Selector {
	return Selector{commands: newCommandSet(d.catalog, false), channels: patternSet{all: d.allChannels}}
}

// parseSelector reads what stands between parentheses.
func (d dialect) parseSelector(text string) (Selector, error) {
	s := d.newSelector()
	rules, err := words.Split([]byte(text))
	if err != nil || strings.Contains(text, "\x00") {
		return s, errSyntax
	}
	for _, word := range rules {
		rule := string(word)
		// Once saved, such a rule would be read back as something else.
		if rule == "" || strings.HasSuffix(rule, ")") || strings.ContainsAny(rule, `"'`) {
			return s, errSyntax
		}
		if err := s.apply(d.catalog, rule); err != nil {
			return s, err
		}
	}
	return s, nil
}

func (s *Selector) clone() Selector {
	return Selector{s.commands.clone(), s.keys.clone(), s.channels.clone()}
}

// apply carries out a rule that is not empty.
func (s *Selector) apply(catalog *Catalog, rule string) error {
	switch folded := lower(rule); {
	case folded == "allkeys", rule == "~*", folded == "resetkeys":
		s.keys = patternSet{all: folded != "resetkeys"}
	case folded == "allchannels", rule == "&*", folded == "resetchannels":
		s.channels = patternSet{all: folded != "resetchannels"}
	case folded == "allcommands", folded == "nocommands":
		s.commands = newCommandSet(catalog, folded == "allcommands")
	case rule[0] == '+', rule[0] == '-':
		return s.commands.apply(catalog, folded)
	case rule[0] == '~', rule[0] == '%':
		if s.keys.all {
			return errAfterAllKeys
		}
		text, uses, err := parseKeyRule(rule)
		if err != nil {
			return err
		}
		return s.keys.add(text, uses)
	case rule[0] == '&':
		if s.channels.all {
			return errAfterAllChannels
		}
		return s.channels.add(rule[1:], Read|Write)
	default:
		return errSyntax
	}
	return nil
}

// AllowsCommand reports whether a request may run the command with an ID.
func (s *Selector) AllowsCommand(id int, args [][]byte) bool { return s.commands.allows(id, args) }

// AllowsKey reports whether a key may be used so.
func (s *Selector) AllowsKey(key []byte, uses Use) bool { return s.keys.matches(key, uses) }

// AllowsEveryKey reports whether any key at all may be used so.
func (s *Selector) AllowsEveryKey(uses Use) bool { return s.keys.lists([]byte("*"), uses) }

// AllowsChannel reports whether a channel may be used. A pattern of channels must be one of the selector's own, to the letter.
func (s *Selector) AllowsChannel(name []byte, isPattern bool) bool {
	if isPattern {
		return s.channels.lists(name, Read)
	}
	return s.channels.matches(name, Read)
}

func (s *Selector) allowsEverything() bool {
	return s.keys.all && s.channels.all && !slices.Contains(s.commands.allowed, false)
}

// Commands returns the rules about commands.
func (s *Selector) Commands() string { return string(s.commands.appendTo(nil)) }

// Keys returns the rules about keys.
func (s *Selector) Keys() string { return string(s.keys.appendTo(nil, '~')) }

// Channels returns the rules about channels.
func (s *Selector) Channels() string { return string(s.channels.appendTo(nil, '&')) }

// appendTo appends rules that give the selector, whatever acl-pubsub-default says.
func (s *Selector) appendTo(text []byte) []byte {
	if !s.keys.isEmpty() {
		text = append(s.keys.appendTo(text, '~'), ' ')
	}
	if !s.channels.all {
		text = append(text, "resetchannels "...)
	}
	if !s.channels.isEmpty() {
		text = append(s.channels.appendTo(text, '&'), ' ')
	}
	return s.commands.appendTo(text)
}
