package command

import (
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/num"
)

// A KeySpec says where a run of keys is among a request's words, and what is done to them.
type KeySpec struct {
	Flags KeyFlags
	// FlagsFor narrows Flags for one request, if they depend on its options.
	FlagsFor func(args [][]byte) KeyFlags

	// Index is the word of the first key, or of the count of keys if Counted.
	Index   int
	Counted bool
	// Last is the last key's distance from the first. If negative, it counts from the request's end.
	Last int
	Step int

	// Find locates keys whose place depends on other arguments, as Locate does. Step
	// still applies; the other fields then only describe the search for COMMAND.
	Find    func(args [][]byte) (first, end int, ok bool)
	Indexed bool   // Find only decides whether the word at Index is a key
	Keyword string // the keys follow it, from Index on; if there is none, the search is unknown
	Limit   int    // the keys are the first of so many equal shares of the words that are left
}

// IsMovable reports whether the keys cannot be found by their index alone.
func (k *KeySpec) IsMovable() bool { return k.Counted || k.Find != nil }

// KeyAt declares one key.
func KeyAt(index int, flags KeyFlags) KeySpec { return KeySpec{Flags: flags, Index: index, Step: 1} }

// KeysFrom declares every step-th word from an index to the end.
func KeysFrom(index, step int, flags KeyFlags) KeySpec {
	return KeySpec{Flags: flags, Index: index, Last: -1, Step: step}
}

// CountedKeys declares keys, step words apart, that follow their count.
func CountedKeys(index, step int, flags KeyFlags) KeySpec {
	return KeySpec{Flags: flags, Index: index, Counted: true, Step: step}
}

// Varying returns the spec with flags that depend on the request.
func (k KeySpec) Varying(flagsFor func(args [][]byte) KeyFlags) KeySpec {
	k.Flags, k.FlagsFor = k.Flags|VariableFlags, flagsFor
	return k
}

// Locate returns the words that are keys: every Step-th from first, before end. If the
// request is malformed it finds none and reports false, and the handler must refuse it.
func (k *KeySpec) Locate(args [][]byte) (first, end int, ok bool) {
	first, end = k.Index, k.Index+k.Last+1
	switch {
	case k.Find != nil:
		return k.Find(args)
	case k.Counted:
		count, ok := num.ParseInt(args[k.Index])
		if !ok || count < 0 || count > int64(len(args)) {
			return 0, 0, false
		}
		first = k.Index + 1
		end = first + (int(count)-1)*k.Step + 1
	case k.Last < 0:
		end = len(args) + k.Last + 1
	}
	if end > len(args) {
		return 0, 0, false
	}
	return first, end, true
}

// AppendKeys appends the keys of a request that has the command's arity.
func (s *Spec) AppendKeys(keys []keyspace.Key, ks *keyspace.Keyspace, args [][]byte) []keyspace.Key {
	if s.soleKey > 0 {
		return append(keys, ks.Key(args[s.soleKey]))
	}
	for i := range s.Keys {
		spec := &s.Keys[i]
		first, end, _ := spec.Locate(args)
		for at := first; at < end; at += spec.Step {
			keys = append(keys, ks.Key(args[at]))
		}
	}
	return keys
}

// KeyFlags say what a command does to a key.
type KeyFlags uint32

// The flags, in the order in which COMMAND lists them. A key has one of the first four.
const (
	RO KeyFlags = 1 << iota // read
	RW                      // read and changed
	OW                      // overwritten
	RM                      // removed
	Access
	Update
	Insert
	Delete
	NotKey
	Incomplete // the search that COMMAND describes can miss keys
	VariableFlags
)

// Names returns the flags as COMMAND lists them.
func (f KeyFlags) Names() []string {
	return namesOf(f, "RO RW OW RM access update insert delete not_key incomplete variable_flags")
}
