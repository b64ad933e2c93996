package script

import (
	"cmp"
	"crypto/sha1" //nolint:gosec // The protocol names scripts by it.
	"encoding/hex"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/lua"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	// DigestLength is the length of a script's name.
	DigestLength = 2 * sha1.Size

	// The most that the cache holds of scripts that only EVAL has brought.
	maxEvictable      = 500
	maxEvictableBytes = 64 << 20

	shortcutPrefix = 3

	// compileCost is that of compiling and judging a byte of source, in the units of Spend.
	compileCost = 128
)

type digest = [sha1.Size]byte

func digestOf(b []byte) digest { return sha1.Sum(b) } //nolint:gosec // See the import.

// A Script is a compiled script of EVAL.
type Script struct {
	Traits
	digest digest
	chunk  *lua.Chunk
	size   int64
	used   atomic.Uint64 // the cache's age at its last use
}

// A Retention says for how long the cache keeps a script.
type Retention bool

// The retentions.
const (
	Evictable    Retention = false
	UntilFlushed Retention = true
)

// cache is read without a lock. Its age moves only when a script is added, so a
// script that is in steady use is not written to either.
type cache struct {
	scripts sync.Map // of *Script by digest
	// shortcuts spare most lookups the decoding and hashing of a name. They change under mu.
	shortcuts [1024]atomic.Pointer[Script]
	age       atomic.Uint64

	mu             sync.Mutex
	evictable      []*Script
	evictableBytes int64
	count          int
	bytes, evicted int64
}

// Find returns the script that has a name in any letter case, or nil.
func (e *Engine) Find(name []byte) *Script {
	if len(name) != DigestLength {
		return nil
	}
	if s := e.cache.shortcut(string(name[:shortcutPrefix])).Load(); s != nil && s.Name == string(name) {
		return e.cache.touch(s)
	}
	var d digest
	if _, err := hex.Decode(d[:], name); err != nil {
		return nil
	}
	return e.cache.find(d)
}

// Compile returns the script of a source, which it adds to the cache unless it is there.
func (e *Engine) Compile(source []byte, retention Retention, meter Meter) (*Script, error) {
	d := digestOf(source)
	s := e.cache.find(d)
	if s != nil && retention == Evictable {
		return s, nil
	}
	if s == nil {
		meter.Spend(len(source) * compileCost)
		flags, body, err := parseScriptHeader(string(source))
		if err != nil {
			return nil, err
		}
		chunk, tree, err := lua.CompileWithSyntax("@user_script", body)
		if err != nil {
			return nil, resp.Errorf("ERR Error compiling script (new function): %v", err)
		}
		traits := Traits{Name: hex.EncodeToString(d[:]), Flags: flags, Roams: scriptRoams(tree, e.opts.MayRoam)}
		s = &Script{Traits: traits, digest: d, chunk: chunk, size: int64(len(source))}
	}
	return e.cache.add(s, retention), nil
}

// FlushScripts empties the cache, and drops the machines for EVAL.
func (e *Engine) FlushScripts() {
	e.machines.Store(e.newMachinePool())
	c := &e.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	c.scripts.Clear()
	for i := range c.shortcuts {
		c.shortcuts[i].Store(nil)
	}
	c.evictable, c.evictableBytes, c.count, c.bytes = nil, 0, 0, 0
}

func (c *cache) find(d digest) *Script {
	found, ok := c.scripts.Load(d)
	if !ok {
		return nil
	}
	s, _ := found.(*Script)
	return c.touch(s)
}

// shortcut returns the one for a name, of which it needs only the start.
func (c *cache) shortcut(name string) *atomic.Pointer[Script] {
	var hash uint
	for i := range shortcutPrefix {
		hash = hash*31 + uint(name[i])
	}
	return &c.shortcuts[hash%uint(len(c.shortcuts))]
}

func (c *cache) touch(s *Script) *Script {
	if age := c.age.Load(); s.used.Load() != age {
		s.used.Store(age)
	}
	return s
}

// add returns the script that is in the cache afterwards, which another may have added first.
func (c *cache) add(s *Script, retention Retention) *Script {
	c.mu.Lock()
	defer c.mu.Unlock()
	if present := c.find(s.digest); present != nil {
		if retention == UntilFlushed {
			c.unlist(present)
		}
		return present
	}
	if retention == Evictable {
		for len(c.evictable) == maxEvictable || len(c.evictable) > 0 && c.evictableBytes+s.size > maxEvictableBytes {
			c.evictOldest()
		}
		c.evictable, c.evictableBytes = append(c.evictable, s), c.evictableBytes+s.size
	}
	s.used.Store(c.age.Add(2) - 1) // newer than any use so far, and older than the next
	c.scripts.Store(s.digest, s)
	c.shortcut(s.Name).Store(s)
	c.count, c.bytes = c.count+1, c.bytes+s.size
	return s
}

func (c *cache) evictOldest() {
	oldest := slices.MinFunc(c.evictable, func(a, b *Script) int { return cmp.Compare(a.used.Load(), b.used.Load()) })
	c.unlist(oldest)
	c.scripts.Delete(oldest.digest)
	c.shortcut(oldest.Name).CompareAndSwap(oldest, nil)
	c.count, c.bytes, c.evicted = c.count-1, c.bytes-oldest.size, c.evicted+1
}

func (c *cache) unlist(s *Script) {
	if i := slices.Index(c.evictable, s); i >= 0 {
		c.evictable, c.evictableBytes = slices.Delete(c.evictable, i, i+1), c.evictableBytes-s.size
	}
}
