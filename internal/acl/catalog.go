// Package acl holds a server's users and what each may do, in the rule language of Redis.
//
// A [User] is a name with a pointer to [Rules], which never change once built. An
// edit builds new Rules and swaps them in, so it is all or nothing, a check takes
// no lock, and the user's connections obey it from their next command. Rules are
// compiled as they are read: commands into a bit each, and patterns into matchers.
//
// The package knows commands only by name, through a [Catalog]. Finding a
// request's keys and channels is the business of package command.
package acl

import (
	"slices"
	"strings"
)

// A Command is a command or a subcommand, as rules see it.
type Command struct {
	Name       string // such as "get" or "config|get"
	Categories []string
}

// A Catalog is what rules can name. A command's ID is its place in it.
type Catalog struct {
	size int
	ids  map[string]int
	// covered lists what "+name" or "+@category" allows. A container brings its subcommands.
	covered map[string][]int
	// isAbsent accepts the other names that a rule may hold. Such a rule is kept, and has no effect.
	isAbsent func(name string) bool
}

// NewCatalog returns a catalog. A category need not have any command.
func NewCatalog(commands []Command, categories []string, isAbsent func(name string) bool) *Catalog {
	c := &Catalog{size: len(commands), ids: map[string]int{}, covered: map[string][]int{}, isAbsent: isAbsent}
	for id, command := range commands {
		c.ids[command.Name] = id
		c.covered[command.Name] = append(c.covered[command.Name], id)
		if container, _, isSub := strings.Cut(command.Name, "|"); isSub {
			c.covered[container] = append(c.covered[container], id)
		}
	}
	for _, category := range categories {
		var ids []int
		for _, command := range commands {
			if slices.Contains(command.Categories, category) {
				ids = append(ids, c.covered[command.Name]...)
			}
		}
		c.covered["@"+category] = ids
	}
	return c
}

func (c *Catalog) isContainer(name string) bool { return len(c.covered[name]) > 1 }

// lower folds only ASCII letters, as Redis does, and keeps any other byte.
func lower(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return 'A' <= r && r <= 'Z' }) {
		return text
	}
	folded := []byte(text)
	for i, b := range folded {
		if 'A' <= b && b <= 'Z' {
			folded[i] += 'a' - 'A'
		}
	}
	return string(folded)
}

const blanks = " \t\n\v\f\r"

// isOneWord reports whether text can stand in a line of an ACL file.
func isOneWord(text string) bool { return !strings.ContainsAny(text, blanks+"\x00") }
