package config

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	nameCharacters = "abcdefghijklmnopqrstuvwxyz0123456789-_."
	maxNameLength  = 64
	maxTypos       = 2
)

// unknownDirective describes a word that should have named a directive. It
// quotes no more of the word than is safe: "requirepass=x" holds a password,
// and a word alone on its line may be one.
func unknownDirective(word string, hasValues bool) error {
	word = word[:min(len(word), maxNameLength)]
	rest := strings.TrimLeft(word, nameCharacters)
	name := strings.TrimSuffix(word, rest)

	nearest, distance := nearestDirective(name)
	switch {
	case name == "":
		return fmt.Errorf("the name of a directive cannot start with %+.1q", word)
	case distance == 0:
		return fmt.Errorf("%s: expected a space after the name, not %+.1q", name, rest)
	case !hasValues && distance > maxTypos:
		return fmt.Errorf("unknown directive; the nearest is %q", nearest)
	}
	return fmt.Errorf("unknown directive %q; did you mean %q?", name, nearest)
}

func nearestDirective(word string) (nearest string, distance int) {
	nearest, distance = includeDirective, levenshtein.ComputeDistance(word, includeDirective)
	for _, s := range settings {
		for _, name := range s.names {
			if d := levenshtein.ComputeDistance(word, name); d < distance {
				nearest, distance = name, d
			}
		}
	}
	return nearest, distance
}
