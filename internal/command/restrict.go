package command

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// Restricted returns the registry that clients get: with the commands that the settings rename,
// remove or switch off. Each of those has a handler wrapped round its own, so the rest pay nothing.
func (r *Registry) Restricted(access config.Access) (*Registry, error) {
	specs := slices.Clone(r.specs)
	for i := range specs {
		switch spec := &specs[i]; spec.fullName {
		case "debug":
			spec.wrap(permitted("DEBUG", access.DebugCommand), func(*Spec) bool { return true })
		case "module":
			spec.wrap(permitted("MODULE", access.ModuleCommand), func(s *Spec) bool { return strings.Contains(s.Name, "LOAD") })
		}
	}
	for _, rename := range access.Renames {
		var err error
		if specs, err = renamed(specs, upper(rename.Words[0]), upper(rename.Words[1])); err != nil {
			return nil, fmt.Errorf("%s: rename-command: %w", rename.Place, err)
		}
	}
	return &Registry{specs: specs, names: newNameTable(specs), types: r.types, original: r}, nil
}

// Original returns the registry in which every command has its own name, as in the journal and in ACL rules.
func (r *Registry) Original() *Registry {
	if r.original == nil {
		return r
	}
	return r.original
}

// renamed does not quote a name in its errors, since a new one is a kind of password.
func renamed(specs []Spec, from, to string) ([]Spec, error) {
	find := func(name string) int { return slices.IndexFunc(specs, func(s Spec) bool { return s.Name == name }) }
	at := find(from)
	switch {
	case at < 0 && isAbsent(strings.ToLower(from)):
		return specs, nil
	case at < 0:
		return nil, errors.New("there is no such command")
	case to == "":
		return slices.Delete(specs, at, at+1), nil
	case to != from && find(to) >= 0:
		return nil, errors.New("the new name is taken")
	case len(to) > maxNameLength:
		return nil, fmt.Errorf("the new name is longer than %d bytes", maxNameLength)
	}
	spec, own := &specs[at], []byte(upper(specs[at].fullName))
	spec.Name = to
	// The journal repeats requests, and must read the same whatever the settings are then.
	spec.wrap(func(c *Call) error { c.Args[0] = own; return nil }, func(*Spec) bool { return true })
	return specs, nil
}

func permitted(name string, permission config.Permission) Handler {
	refusal := resp.Errorf("ERR %s command not allowed. If the enable-%s-command option is set to \"local\", you can run it from "+
		"a local connection, otherwise you need to set this option in the configuration file, and then restart the server.",
		name, strings.ToLower(name))
	return func(c *Call) error {
		if !permission.Allows(c.Client.Local) {
			return refusal
		}
		return nil
	}
}

// wrap has a step run first in the command, and in its subcommands, if chosen. It leaves other copies of the spec alone.
func (s *Spec) wrap(first Handler, chosen func(*Spec) bool) {
	if run := s.Run; run != nil && chosen(s) {
		s.Run = func(c *Call) error {
			if err := first(c); err != nil {
				return err
			}
			return run(c)
		}
	}
	if s.subcommands != nil {
		s.Subcommands = slices.Clone(s.Subcommands)
		for i := range s.Subcommands {
			s.Subcommands[i].wrap(first, chosen)
		}
		s.subcommands = newNameTable(s.Subcommands)
	}
}

// upper folds only what a nameTable does.
func upper(name string) string {
	folded := []byte(name)
	for i, b := range folded {
		if 'a' <= b && b <= 'z' {
			folded[i] -= caseBit
		}
	}
	return string(folded)
}
