// Package script runs Lua as Redis does: the cache of EVAL, the libraries of
// FUNCTION, the sandbox and its redis table. It reaches commands through a [Host].
//
// A script leaves nothing behind in its machine, so machines are pooled and any
// number of scripts run at once. A library may keep state in its locals, so it has
// one machine, which its callers must take in turn. Sharing one machine among all,
// as Redis does, would put every script of every core in one queue. A machine takes
// far longer to build than most libraries to load, so it passes from one that has gone to the next.
//
// A run that can keep nothing reads its arguments, and long strings in replies, where they are.
//
// Whether a script keeps to its declared keys is worked out once, from its syntax.
// A short run touches no shared memory but the cache, which it only reads. It is
// shown to the rest of the server, for BUSY and KILL, once it turns out long.
package script

import (
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/lua"
)

// Options are what an engine needs of its server.
type Options struct {
	Clock clock.Clock
	Log   *slog.Logger
	// Buffers takes back the long strings that commands lend.
	Buffers *buffer.Pool
	// MayRoam reports whether a command, as a script's text has it, may touch keys that were not declared.
	MayRoam func(Usage) bool
	// BusyAfter returns how long a script may run before the server counts as busy. 0 means for ever.
	BusyAfter func() time.Duration
	// SetBusy hears what clients are to be refused with while the server is busy, and nil when that is over.
	SetBusy func(refusal error)
}

// An Engine is a server's scripts and libraries. It is safe for concurrent use.
type Engine struct {
	opts        Options
	started     time.Time
	memoryLimit int // of each machine

	cache    cache
	catalog  atomic.Pointer[Catalog]
	machines atomic.Pointer[machinePool]
	watch    watch
	abandon  atomic.Pointer[func()] // nil until Stop
	spares   sync.Pool              // of machines whose libraries have gone
}

// New returns an engine with no scripts.
func New(opts Options) *Engine {
	e := &Engine{opts: opts, started: time.Now(), memoryLimit: lua.DefaultMemoryLimit}
	e.watch.turnedBusy = make(chan struct{})
	e.catalog.Store(new(Catalog))
	e.machines.Store(e.newMachinePool())
	return e
}

// Stats are the figures that INFO gives. Sizes are in bytes, and leave out what running scripts hold.
type Stats struct {
	Scripts, Libraries, Functions   int
	Evicted                         int64
	ScriptSource, LibrarySource     int64
	ScriptMachines, LibraryMachines int64
}

// Stats returns the present figures.
func (e *Engine) Stats() Stats {
	catalog := e.Catalog()
	s := Stats{ScriptMachines: e.machines.Load().size.Load()}
	s.Libraries, s.Functions = catalog.Size()
	for _, library := range catalog.Libraries() {
		s.LibrarySource += int64(len(library.Source))
		s.LibraryMachines += library.loadedSize
	}
	e.cache.mu.Lock()
	defer e.cache.mu.Unlock()
	s.Scripts, s.ScriptSource, s.Evicted = e.cache.count, e.cache.bytes, e.cache.evicted
	return s
}
