package command

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value"
)

// A Registry finds commands by name. It never changes once built.
type Registry struct {
	specs []Spec
	names *nameTable
	types []*value.Type

	original *Registry // nil unless this one is Restricted
}

// NewRegistry returns a registry of copies of the families' commands.
func NewRegistry(families ...Family) *Registry {
	count := 0
	for _, family := range families {
		count += len(family.Specs)
	}
	r := &Registry{specs: make([]Spec, 0, count)}
	for _, family := range families {
		if family.Type != nil {
			r.types = append(r.types, family.Type)
		}
		for _, spec := range family.Specs {
			r.specs = append(r.specs, complete(spec, "", &family))
		}
	}
	id := 0
	for spec := range r.Each() {
		spec.id = id
		id++
	}
	r.names = newNameTable(r.specs)
	return r
}

// complete fills in what follows from a declaration.
func complete(spec Spec, prefix string, family *Family) Spec {
	spec.fullName, spec.group = prefix+strings.ToLower(spec.Name), family.Group
	spec.ACL |= family.ACL
	if slices.ContainsFunc(spec.Keys, func(k KeySpec) bool { return k.IsMovable() }) {
		spec.Flags |= MovableKeys
	}
	if len(spec.Keys) == 1 && !spec.Keys[0].IsMovable() && spec.Keys[0].Last == 0 {
		spec.soleKey = spec.Keys[0].Index
	}
	if len(spec.Subcommands) > 0 {
		spec.Subcommands = slices.Clone(spec.Subcommands)
		for i, sub := range spec.Subcommands {
			spec.Subcommands[i] = complete(sub, spec.fullName+"|", family)
		}
		spec.subcommands = newNameTable(spec.Subcommands)
	}
	return spec
}

// All returns the commands, which the caller must not change.
func (r *Registry) All() []Spec { return r.specs }

// Each yields every command, and after each its subcommands. The caller must not change them.
func (r *Registry) Each() iter.Seq[*Spec] {
	return func(yield func(*Spec) bool) {
		for i := range r.specs {
			spec := &r.specs[i]
			if !yield(spec) {
				return
			}
			for j := range spec.Subcommands {
				if !yield(&spec.Subcommands[j]) {
					return
				}
			}
		}
	}
}

// Types returns the types of value that the families bring.
func (r *Registry) Types() []*value.Type { return r.types }

// Find returns the command with a name in any letter case, or nil.
func (r *Registry) Find(name []byte) *Spec { return r.names.find(name) }

// Subcommand returns the subcommand with a name in any letter case, or nil.
func (s *Spec) Subcommand(name []byte) *Spec {
	if s.subcommands == nil {
		return nil
	}
	return s.subcommands.find(name)
}

// Resolve returns the command that a request can run, or nil. [Registry.Refusal] then says why not.
func (r *Registry) Resolve(args [][]byte) *Spec {
	if spec := r.Named(args); spec != nil && spec.Arity.Allows(len(args)) {
		return spec
	}
	return nil
}

// Named returns the command or subcommand that a request names, whatever its arity, or nil.
func (r *Registry) Named(args [][]byte) *Spec {
	spec := r.Find(args[0])
	if spec != nil && spec.subcommands != nil && len(args) > 1 {
		return spec.Subcommand(args[1])
	}
	return spec
}

// maxQuoted is how much of a request an error repeats.
const maxQuoted = 128

// Refusal returns the error for a request that Resolve finds no command for.
func (r *Registry) Refusal(args [][]byte) error {
	if spec := r.Named(args); spec != nil {
		return spec.ErrArity()
	}
	if container := r.Find(args[0]); container != nil {
		return container.ErrSubcommand(args[1])
	}
	if len(args) == 1 {
		return resp.Errorf("ERR unknown command '%s'", clip(args[0], maxQuoted))
	}
	var quoted []byte
	for _, arg := range args[1:] {
		if len(quoted) >= maxQuoted {
			break
		}
		quoted = fmt.Appendf(quoted, "'%s' ", clip(arg, maxQuoted-len(quoted)))
	}
	return resp.Errorf("ERR unknown command '%s', with args beginning with: %s", clip(args[0], maxQuoted), quoted)
}

// ErrSubcommand returns the error for a request that names none of a container's subcommands.
func (s *Spec) ErrSubcommand(name []byte) error {
	return resp.Errorf("ERR unknown subcommand '%s'. Try %s HELP.", clip(name, maxQuoted), s.Name)
}

// ErrSubcommandUsage returns the error for a subcommand whose arguments are wrong in a way that its arity cannot say.
func (c *Call) ErrSubcommandUsage() error {
	return resp.Errorf("ERR unknown subcommand or wrong number of arguments for '%s'. Try %s HELP.", c.Args[1], bytes.ToUpper(c.Args[0]))
}

// ErrArity returns the error for a request with the wrong number of words.
func (s *Spec) ErrArity() error { return ErrArityOf(s.fullName) }

// ErrArityOf is ErrArity for the command with a full name.
func ErrArityOf(fullName string) error {
	return resp.Errorf("ERR wrong number of arguments for '%s' command", fullName)
}
