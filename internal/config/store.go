package config

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/glob"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// Store holds a running server's settings. It is safe for concurrent use.
type Store struct {
	current atomic.Pointer[Config]
	writing sync.Mutex
}

// Pair is a setting as CONFIG GET shows it.
type Pair struct{ Name, Value string }

// NewStore returns a Store that starts at c, which the caller must not change again.
func NewStore(c *Config) *Store {
	s := new(Store)
	s.current.Store(c)
	return s
}

// Current returns the latest snapshot, which the caller must not change.
func (s *Store) Current() *Config { return s.current.Load() }

// Get answers CONFIG GET: each name that one of the patterns matches, once.
func (s *Store) Get(patterns [][]byte) []Pair {
	c := s.Current()
	var pairs []Pair
	seen := map[string]bool{}
	add := func(name string, decl *setting) {
		if len(patterns) > 1 { // one pattern cannot match a name twice
			lower := strings.ToLower(name)
			if seen[lower] {
				return
			}
			seen[lower] = true
		}
		pairs = append(pairs, Pair{name, decl.get(c)})
	}
	for _, pattern := range patterns {
		if !bytes.ContainsAny(pattern, wildcards) {
			// An exact name finds hidden settings too, and is echoed in the client's letter case.
			if decl := listed(pattern); decl != nil {
				add(string(pattern), decl)
			}
			continue
		}
		compiled := glob.CompileFold(pattern)
		for i, decl := range settings {
			for _, name := range decl.names {
				if decl.listing == byPattern && compiled.Match([]byte(name)) {
					add(name, &settings[i])
				}
			}
		}
	}
	return pairs
}

// A Change is what CONFIG SET needs to know besides its arguments.
type Change struct {
	Local bool // the client is, as a [Permission] means it
	// Apply, which may be nil, is the last thing that can refuse the new settings. It is given the
	// names of those that were set, and if it fails, it has had no effect and says which to blame.
	Apply func(old, next *Config, names []string) (culprit string, err error)
}

// Set is SetAs for a remote client, of a server that has nothing to apply.
func (s *Store) Set(args [][]byte) error { return s.SetAs(Change{}, args) }

// SetAs answers CONFIG SET. It applies all of the name and value pairs in args or
// none. The text of its error is the whole reply, starting with "ERR".
func (s *Store) SetAs(change Change, args [][]byte) error {
	unprotected := s.Current().Access.ProtectedConfigs.Allows(change.Local)
	if len(args)%2 != 0 {
		return errors.New("ERR syntax error")
	}
	// A bad name is reported before any bad value.
	seen := map[string]bool{}
	for pair := range slices.Chunk(args, 2) {
		name, decl := string(pair[0]), listed(pair[0])
		switch {
		case decl == nil:
			return fmt.Errorf("ERR Unknown option or number of arguments for CONFIG SET - '%s'", resp.OneLine(name))
		case decl.restatable && decl.get(s.Current()) == string(pair[1]):
		case decl.frozen != nil && (!unprotected || !errors.Is(decl.frozen, errProtected)):
			return setFailed(name, decl.frozen)
		case seen[strings.ToLower(name)]:
			return setFailed(name, errors.New("duplicate parameter"))
		}
		seen[strings.ToLower(name)] = true
	}

	s.writing.Lock()
	defer s.writing.Unlock()
	next := *s.Current()
	for pair := range slices.Chunk(args, 2) {
		if listed(pair[0]).restatable {
			continue
		}
		if err := listed(pair[0]).set(&next, string(pair[1])); err != nil {
			return setFailed(strings.ToLower(string(pair[0])), err)
		}
	}
	if culprit, err := next.Cluster.unsupported(); err != nil {
		return setFailed(culprit, err)
	}
	if change.Apply != nil {
		if culprit, err := change.Apply(s.Current(), &next, slices.Sorted(maps.Keys(seen))); err != nil {
			return setFailed(culprit, err)
		}
	}
	s.current.Store(&next)
	return nil
}

func setFailed(name string, cause error) error {
	return fmt.Errorf("ERR CONFIG SET failed (possibly related to argument '%s') - %w", name, cause)
}

// listed returns the setting that CONFIG knows by name, or nil.
func listed(name []byte) *setting {
	if decl := byName[strings.ToLower(string(name))]; decl != nil && decl.listing != unlisted {
		return decl
	}
	return nil
}
