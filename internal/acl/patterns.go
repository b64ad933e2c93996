package acl

import (
	"maps"
	"slices"
	"strings"

	"github.com/sorrel-db/sorrel/internal/glob"
)

// A Use is what a command does with a key. One that only looks at its type, size or presence has neither bit.
type Use uint8

// The uses.
const (
	Read Use = 1 << iota
	Write
)

type pattern struct {
	text    string
	matcher *glob.Pattern
	uses    Use
}

// A patternSet is the keys, or the channels, that a selector allows.
type patternSet struct {
	all      bool
	patterns []pattern
	places   map[string]int
}

func (s *patternSet) clone() patternSet {
	return patternSet{s.all, slices.Clone(s.patterns), maps.Clone(s.places)}
}

func (s *patternSet) add(text string, uses Use) error {
	if !isOneWord(text) {
		return errSyntax
	}
	if at, known := s.places[text]; known {
		s.patterns[at].uses |= uses
		return nil
	}
	if s.places == nil {
		s.places = map[string]int{}
	}
	s.places[text] = len(s.patterns)
	s.patterns = append(s.patterns, pattern{text, glob.Compile([]byte(text)), uses})
	return nil
}

// matches reports whether one pattern allows all of the uses.
func (s *patternSet) matches(name []byte, uses Use) bool {
	for i := range s.patterns {
		if p := &s.patterns[i]; p.uses&uses == uses && p.matcher.Match(name) {
			return true
		}
	}
	return s.all
}

// lists reports whether a pattern was given in just this spelling.
func (s *patternSet) lists(text []byte, uses Use) bool {
	at, known := s.places[string(text)]
	return s.all || known && s.patterns[at].uses&uses == uses
}

func (s *patternSet) isEmpty() bool { return !s.all && len(s.patterns) == 0 }

// appendTo appends the rules that give the set, whose sign is ~ or &.
func (s *patternSet) appendTo(text []byte, sign byte) []byte {
	if s.all {
		return append(text, sign, '*')
	}
	for i, p := range s.patterns {
		if i > 0 {
			text = append(text, ' ')
		}
		prefix := [...]string{Read: "%R", Write: "%W", Read | Write: ""}[p.uses]
		if prefix == "" && p.text == "*" && len(s.patterns) > 1 {
			prefix = "%RW" // no pattern may follow a plain ~*
		}
		text = append(append(append(text, prefix...), sign), p.text...)
	}
	return text
}

// parseKeyRule reads "~pattern" or "%RW~pattern".
func parseKeyRule(rule string) (text string, uses Use, err error) {
	prefix, text, _ := strings.Cut(rule, "~")
	switch lower(prefix) {
	case "", "%rw", "%wr":
		return text, Read | Write, nil
	case "%r":
		return text, Read, nil
	case "%w":
		return text, Write, nil
	}
	return "", 0, errSyntax
}
