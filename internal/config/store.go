package config

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"slices"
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

// NewStore returns a Store that starts at c, which the caller must not change again.
func NewStore(c *Config) *Store {
	s := new(Store)
	s.current.Store(c)
	return s
}

// Current returns the latest snapshot, which the caller must not change.
func (s *Store) Current() *Config { return s.current.Load() }

// Get answers CONFIG GET: it yields each name that one of the patterns matches, once, with its value.
func (s *Store) Get(patterns [][]byte) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) { s.Current().show(patterns, yield) }
}

func (c *Config) show(patterns [][]byte, yield func(name, value string) bool) {
	var shown map[string]bool // one pattern cannot match a name twice
	if len(patterns) > 1 {
		shown = map[string]bool{}
	}
	isNew := func(name string) bool {
		seen := shown[name]
		if shown != nil {
			shown[name] = true
		}
		return !seen
	}
	for _, pattern := range patterns {
		if !IsPattern(pattern) {
			// An exact name finds hidden settings too, and is echoed in the client's letter case.
			name, decl := listed(pattern)
			if decl == nil || !isNew(name) {
				continue
			}
			if name != string(pattern) {
				name = string(pattern)
			}
			if !yield(name, decl.get(c)) {
				return
			}
			continue
		}
		compiled := glob.CompileFold(pattern)
		for i := range settings {
			decl := &settings[i]
			for _, name := range decl.names {
				if decl.listing == byPattern && compiled.Match([]byte(name)) && isNew(name) && !yield(name, decl.get(c)) {
					return
				}
			}
		}
	}
}

// IsPattern reports whether Get must try a word on every setting.
func IsPattern(word []byte) bool { return bytes.ContainsAny(word, wildcards) }

// A Change is what CONFIG SET needs to know besides its arguments.
type Change struct {
	Local bool // the client is, as a [Permission] means it
	// Leave is called before anything that may take long: a setting that is not light, or a wait for another change.
	Leave func()
	// Apply is the last thing that can refuse the new settings, unless all are light. It is given the
	// names of those that were set, and if it fails, it has had no effect and says which to blame.
	Apply func(old, next *Config, names []string) (culprit string, err error)
}

// Set answers CONFIG SET. It applies all of the name and value pairs in args or none, and reports
// whether all were light. The text of its error is the whole reply, starting with "ERR".
func (s *Store) Set(change Change, args [][]byte) (light bool, err error) {
	// A bad name is reported before any bad value.
	var room [4]assignment
	assignments, err := s.Current().resolve(room[:0], args, change.Local)
	if err != nil {
		return false, err
	}
	light = !slices.ContainsFunc(assignments, func(a assignment) bool { return !a.decl.isLight })
	if !light || !s.writing.TryLock() {
		change.Leave()
		s.writing.Lock()
	}
	defer s.writing.Unlock()

	next := *s.Current()
	for _, a := range assignments {
		if err := a.decl.set(&next, string(a.value)); err != nil {
			return false, setFailed(a.name, err)
		}
	}
	if !light {
		if culprit, err := change.apply(s.Current(), &next, assignments); err != nil {
			return false, setFailed(culprit, err)
		}
	}
	s.current.Store(&next)
	return light, nil
}

// An assignment is one pair of a CONFIG SET.
type assignment struct {
	name  string // in lower case
	decl  *setting
	value []byte
}

// resolve appends the assignments that args ask for, if a client may make them all.
func (c *Config) resolve(found []assignment, args [][]byte, local bool) ([]assignment, error) {
	if len(args)%2 != 0 {
		return nil, errors.New("ERR syntax error")
	}
	for ; len(args) > 0; args = args[2:] {
		given, value := args[0], args[1]
		switch name, decl := listed(given); {
		case decl == nil:
			return nil, fmt.Errorf("ERR Unknown option or number of arguments for CONFIG SET - '%s'", resp.OneLine(string(given)))
		case decl.restatable && decl.get(c) == string(value):
		case decl.frozen != nil && (!c.Access.ProtectedConfigs.Allows(local) || !errors.Is(decl.frozen, errProtected)):
			return nil, setFailed(string(given), decl.frozen)
		case slices.ContainsFunc(found, func(a assignment) bool { return a.name == name }):
			return nil, setFailed(string(given), errors.New("duplicate parameter"))
		default:
			found = append(found, assignment{name, decl, value})
		}
	}
	return found, nil
}

func (change Change) apply(old, next *Config, assignments []assignment) (culprit string, err error) {
	if culprit, err := next.Cluster.unsupported(); err != nil {
		return culprit, err
	}
	names := make([]string, len(assignments))
	for i, a := range assignments {
		names[i] = a.name
	}
	slices.Sort(names)
	return change.Apply(old, next, names)
}

func setFailed(name string, cause error) error {
	return fmt.Errorf("ERR CONFIG SET failed (possibly related to argument '%s') - %w", name, cause)
}

// listed returns the setting that CONFIG knows by a word, or nil, and that word in lower case.
func listed(word []byte) (name string, decl *setting) {
	if decl = byName[string(word)]; decl == nil {
		word = bytes.ToLower(word)
		decl = byName[string(word)]
	}
	if decl == nil || decl.listing == unlisted {
		return "", nil
	}
	return decl.names[slices.Index(decl.names, string(word))], decl
}
