package acl

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"slices"
	"strings"
)

// A digest is all that is kept of a password.
type digest = [sha256.Size]byte

// Rules are all that is said of a user. They never change once shared.
type Rules struct {
	enabled, noPassword bool
	trustsPayloads      bool
	passwords           []digest
	selectors           []Selector // the first is the one outside parentheses
	cost                Cost
	selectorsLength     int
}

func (d dialect) newRules() *Rules { return &Rules{selectors: []Selector{d.newSelector()}} }

// edit returns what some rules make of others.
func (d dialect) edit(old *Rules, words []string) (*Rules, *ruleError) {
	rules, err := joinSelectors(words)
	if err != nil {
		return nil, err
	}
	r := *old
	r.passwords, r.selectors = slices.Clone(old.passwords), slices.Clone(old.selectors)
	r.selectors[0] = old.selectors[0].clone()
	for _, rule := range rules {
		if err := r.apply(d, rule); err != nil {
			return nil, &ruleError{rule, err}
		}
		if max(len(r.passwords), len(r.selectors)-1) > maxListed {
			return nil, &ruleError{rule, errTooMany}
		}
	}
	r.cost, r.selectorsLength = costOf(r.selectors), lengthOf(r.selectors)
	return &r, nil
}

// joinSelectors makes one rule of the words from an opening parenthesis to a closing one.
func joinSelectors(words []string) ([]string, *ruleError) {
	rules := make([]string, 0, len(words))
	for len(words) > 0 {
		last := 0
		if strings.HasPrefix(words[0], "(") {
			last = slices.IndexFunc(words, func(word string) bool { return strings.HasSuffix(word, ")") })
		}
		if last < 0 {
			return nil, &ruleError{words[0], errUnmatched}
		}
		rules, words = append(rules, strings.Join(words[:last+1], " ")), words[last+1:]
	}
	return rules, nil
}

func (r *Rules) apply(d dialect, rule string) error {
	switch folded := lower(rule); {
	case rule == "":
	case folded == "on", folded == "off":
		r.enabled = folded == "on"
	case folded == "sanitize-payload", folded == "skip-sanitize-payload":
		r.trustsPayloads = folded != "sanitize-payload"
	case folded == "nopass", folded == "resetpass":
		r.noPassword, r.passwords = folded == "nopass", nil
	case folded == "clearselectors":
		r.selectors = r.selectors[:1]
	case folded == "reset":
		*r = *d.newRules()
	case strings.ContainsAny(rule[:1], "><#!"):
		return r.applyPassword(rule[0], rule[1:])
	case rule[0] == '(':
		selector, err := d.parseSelector(rule[1 : len(rule)-1])
		r.selectors = append(r.selectors, selector)
		return err
	default:
		return r.selectors[0].apply(d.catalog, rule)
	}
	return nil
}

func (r *Rules) applyPassword(sign byte, text string) error {
	password := sha256.Sum256([]byte(text))
	if sign == '#' || sign == '!' {
		decoded, err := hex.DecodeString(text)
		if err != nil || len(decoded) != len(password) || text != lower(text) {
			return errBadHash
		}
		password = digest(decoded)
	}
	at := slices.Index(r.passwords, password)
	switch adds := sign == '>' || sign == '#'; {
	case adds && at < 0:
		r.noPassword, r.passwords = false, append(r.passwords, password)
	case adds:
	case at < 0:
		return errNoSuchPassword
	default:
		r.passwords = slices.Delete(r.passwords, at, at+1)
	}
	return nil
}

// accepts takes as long whichever password matches, and however much of one does.
func (r *Rules) accepts(password digest) bool {
	matches := 0
	for i := range r.passwords {
		matches |= subtle.ConstantTimeCompare(r.passwords[i][:], password[:])
	}
	return r.enabled && (r.noPassword || matches == 1)
}

// IsEnabled reports whether the user may log in.
func (r *Rules) IsEnabled() bool { return r.enabled }

// NeedsPassword reports whether the user lacks the nopass flag.
func (r *Rules) NeedsPassword() bool { return !r.noPassword }

// Selectors returns the permissions outside parentheses, and then those within. The caller must not change them.
func (r *Rules) Selectors() []Selector { return r.selectors }

// AllowsChannel reports whether any selector does.
func (r *Rules) AllowsChannel(name []byte, isPattern bool) bool {
	return slices.ContainsFunc(r.selectors, func(s Selector) bool { return s.AllowsChannel(name, isPattern) })
}

// Flags returns the rules that are about neither passwords nor permissions.
func (r *Rules) Flags() []string { return r.appendFlags(make([]string, 0, 3)) }

func (r *Rules) appendFlags(flags []string) []string {
	if r.enabled {
		flags = append(flags, "on")
	} else {
		flags = append(flags, "off")
	}
	if r.noPassword {
		flags = append(flags, "nopass")
	}
	if r.trustsPayloads {
		return append(flags, "skip-sanitize-payload")
	}
	return append(flags, "sanitize-payload")
}

// Hashes returns the SHA-256 of each password, in hexadecimal.
func (r *Rules) Hashes() []string {
	hashes := make([]string, len(r.passwords))
	for i := range r.passwords {
		hashes[i] = hex.EncodeToString(r.passwords[i][:])
	}
	return hashes
}

// String returns rules that make a new user into this one.
func (r *Rules) String() string { return string(r.appendTo(nil)) }

func (r *Rules) appendTo(text []byte) []byte {
	for _, flag := range r.Flags() {
		text = append(append(text, flag...), ' ')
	}
	for i := range r.passwords {
		text = append(hex.AppendEncode(append(text, '#'), r.passwords[i][:]), ' ')
	}
	text = r.selectors[0].appendTo(text)
	for i := 1; i < len(r.selectors); i++ {
		text = append(r.selectors[i].appendTo(append(text, " ("...)), ')')
	}
	return text
}
