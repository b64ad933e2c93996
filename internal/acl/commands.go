package acl

import (
	"maps"
	"slices"
	"strings"
)

// A commandSet is the commands that a selector allows.
type commandSet struct {
	fromAll bool     // it began as +@all, not -@all
	rules   []string // what was said since, less what later rules made void

	allowed   []bool           // by ID
	firstArgs map[int][]string // with which a command that is not allowed may run after all
}

func newCommandSet(catalog *Catalog, all bool) commandSet {
	return commandSet{fromAll: all, allowed: slices.Repeat([]bool{all}, catalog.size)}
}

func (s *commandSet) clone() commandSet {
	return commandSet{s.fromAll, slices.Clone(s.rules), slices.Clone(s.allowed), maps.Clone(s.firstArgs)}
}

// apply carries out a rule in lower case that starts with + or -.
func (s *commandSet) apply(catalog *Catalog, rule string) error {
	allow, name := rule[0] == '+', rule[1:]
	if name == "@all" {
		*s = newCommandSet(catalog, allow)
		return nil
	}
	ids, known := catalog.covered[name]
	for _, id := range ids {
		s.allowed[id] = allow
		delete(s.firstArgs, id)
	}
	if !known {
		err := error(errUnknownCommand)
		if allow {
			err = s.allowFirstArg(catalog, name)
		}
		if err != nil && (!catalog.isAbsent(name) || !isOneWord(name)) {
			return err
		}
	}
	narrower := name + "|"
	s.rules = slices.DeleteFunc(s.rules, func(old string) bool { return old[1:] == name || strings.HasPrefix(old[1:], narrower) })
	if s.rules = append(s.rules, rule); len(s.rules) > maxListed {
		return errTooMany
	}
	return nil
}

// allowFirstArg takes a name such as "select|0".
func (s *commandSet) allowFirstArg(catalog *Catalog, name string) error {
	bar := strings.LastIndexByte(name, '|')
	command, arg := name[:max(bar, 0)], name[bar+1:]
	id, known := catalog.ids[command]
	switch {
	case !known:
		return errUnknownCommand
	case strings.Contains(command, "|"):
		return errNestedFirstArg
	case arg == "" || !isOneWord(arg):
		return errSyntax
	case catalog.isContainer(command):
		return errUnknownCommand
	}
	if s.firstArgs == nil {
		s.firstArgs = map[int][]string{}
	}
	if args := s.firstArgs[id]; !slices.Contains(args, arg) {
		s.firstArgs[id] = append(slices.Clip(args), arg) // older rules share the list
	}
	return nil
}

func (s *commandSet) allows(id int, args [][]byte) bool {
	return s.allowed[id] || len(args) > 1 && slices.ContainsFunc(s.firstArgs[id], func(arg string) bool {
		return len(arg) == len(args[1]) && arg == lower(string(args[1]))
	})
}

func (s *commandSet) appendTo(text []byte) []byte {
	start := "-@all"
	if s.fromAll {
		start = "+@all"
	}
	text = append(text, start...)
	for _, rule := range s.rules {
		text = append(append(text, ' '), rule...)
	}
	return text
}
