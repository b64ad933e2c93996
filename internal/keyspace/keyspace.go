// Package keyspace holds the databases, and is the one door through which they change.
//
// A key's hash gives it a position, whose top bits choose one of 256 shards. A
// shard is a mutex over that share of every database. The goroutine that read a
// command runs it, inside a [Tx], which takes the locks, hides expired keys and
// journals what changed. Handing commands to the shards' own threads would cost
// a hop for each, and a scheduler for those with several keys.
//
// In a cluster, a position starts with the key's slot instead. A database then has a table for
// each slot, and 64 slots share a shard. So a slot is counted, listed or dropped without a look at any other.
//
// A mutex is only ever held for a short step. A transaction that turns out long
// becomes a job: it pins its keys, lets go of its shards and leaves its event
// loop. Only those who need a pinned key wait for it, and they too leave their loop.
//
// A small key costs a 6-byte header, up to a byte of rounding and under 10 in
// its table. A deadline adds 8, and one byte in the index of deadlines.
package keyspace

import (
	"hash/maphash"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/cpu"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/latency"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/table"
	"github.com/sorrel-db/sorrel/internal/value"
)

const (
	shardBits = 8
	numShards = 1 << shardBits
)

// Options are what a keyspace is built on.
type Options struct {
	Heap      *mem.Heap
	Clock     clock.Clock
	Databases int
	// BySlot keeps each hash slot's keys apart, as a node of a cluster needs them.
	BySlot bool
	// Types are those of all kinds of value but strings.
	Types []*value.Type
	// Journal receives every change, until StopRecording. If it is nil, nothing is recorded.
	Journal *journal.Journal
	// Stopping is closed when writers should no longer wait for the journal.
	Stopping <-chan struct{}
	// Publish sends keyspace notifications. It is needed only if some are asked for.
	Publish Publisher
	// Latency, which may be nil, is told how long expiry and eviction take in the background.
	Latency *latency.Monitor
}

// A Keyspace is safe for concurrent use, through one [Tx] for each goroutine.
type Keyspace struct {
	shards [numShards]shard // first, so that each starts a cache line

	heap     *mem.Heap
	clock    clock.Clock
	journal  *journal.Journal
	stopping <-chan struct{}
	publish  Publisher
	seed     maphash.Seed
	layout
	dbs    []atomic.Pointer[database] // nil until written to; replaced only under all shards
	usage  atomic.Pointer[UsagePolicy]
	limits atomic.Pointer[value.Limits]
	types  [value.NumKinds]*value.Type
	now    atomic.Int64
	// firstToken is the lowest that may be given, by the clock at the start.
	firstToken Token
	// recording changes only while no transaction is writing.
	recording atomic.Bool
	recorders struct {
		sync.Mutex
		set uint32
	}
	passive atomic.Bool
	// active is held for reading during [Keyspace.WhileActive].
	active sync.RWMutex
	// notifications are the notify.Flags, or 0 if they publish nothing.
	notifications atomic.Uint32

	held    atomic.Bool // see SetHeld
	latency *latency.Monitor

	cut        atomic.Pointer[Cut] // nil unless a snapshot is under way
	hadStreams atomic.Bool
	headcount  headcount

	listener  atomic.Pointer[Listener]
	observers atomic.Int64 // watched keys, the listener, and a policy that ranks by change

	_ cpu.CacheLinePad
	// openEnded is held by the one transaction that may wait for a shard while it holds others.
	openEnded sync.Mutex
	// roaming is the open-ended transaction, if that has become a job.
	roaming atomic.Pointer[job]

	sweeper      sweeper
	reclaimer    reclaimer
	compactor    compactor
	limit        memoryLimit
	evicted      atomic.Int64
	changes      atomic.Int64
	flushes      atomic.Int64
	expired      atomic.Int64
	expiredParts atomic.Int64
	background   sync.WaitGroup
}

// A shard guards one part of every database, or a rack of them.
type shard struct {
	mu        sync.Mutex
	jobs      []*job         // those that have pinned a key here
	lastWrite journal.Offset // what a reply that saw this shard must wait for
	waiting   map[position][]*queue
	watches   map[position]*watchedKey
	lastToken Token
	hiding    atomic.Uint64 // see [Keyspace.SetHidden]

	_ [56]byte // up to 128: even a read writes to mu, so neighbours must not share a cache line
}

func (s *shard) hidden() bays { return bays(s.hiding.Load()) }

// New returns an empty keyspace.
func New(opts Options) *Keyspace {
	ks := &Keyspace{
		heap:     opts.Heap,
		clock:    opts.Clock,
		journal:  opts.Journal,
		stopping: opts.Stopping,
		publish:  opts.Publish,
		latency:  opts.Latency,
		seed:     maphash.MakeSeed(),
		dbs:      make([]atomic.Pointer[database], opts.Databases),
	}
	if ks.growth = table.Briskly; opts.BySlot {
		ks.layout = layout{bayBits, table.Snugly}
	}
	ks.usage.Store(new(UsagePolicy))
	ks.limits.Store(new(value.Limits))
	for _, t := range opts.Types {
		ks.types[t.Kind] = t
	}
	if opts.Journal != nil {
		ks.StartRecording()
	}
	ks.firstToken = firstToken(opts.Clock.Now())
	ks.Tick()
	ks.sweeper.start(ks)
	return ks
}

// Close ends the background work. No transaction may be running. The keys' memory goes with the heap.
func (ks *Keyspace) Close() {
	ks.sweeper.stop()
	ks.background.Wait()
	ks.compactor.end()
	if mem.Checked {
		// Whatever is left after this has leaked.
		for i := range ks.dbs {
			ks.freeDatabases(ks.dbs[i].Swap(nil))
		}
	}
}

// SetLimits takes effect with the next transaction.
func (ks *Keyspace) SetLimits(limits value.Limits) { ks.limits.Store(&limits) }

func (ks *Keyspace) newEnv() *value.Env {
	return &value.Env{Heap: ks.heap, Mem: ks.heap.NewCache(), Limits: ks.limits.Load(), Seed: ks.seed}
}

// Heap returns the memory that the keys are in.
func (ks *Keyspace) Heap() *mem.Heap { return ks.heap }

// Databases returns how many databases there are.
func (ks *Keyspace) Databases() int { return len(ks.dbs) }

// Tick reads the clock for the transactions to come, which is too slow to do
// for each. All goroutines share the reading, so that none sees time go back.
func (ks *Keyspace) Tick() clock.Time {
	for {
		last := ks.now.Load()
		now := clock.Now(ks.clock)
		if int64(now) == last || ks.now.CompareAndSwap(last, int64(now)) {
			return now
		}
	}
}

// Expired returns how many keys have reached their deadline.
func (ks *Keyspace) Expired() int64 { return ks.expired.Load() }

// ExpiredParts returns how many parts of values, such as fields, have reached their deadline.
func (ks *Keyspace) ExpiredParts() int64 { return ks.expiredParts.Load() }
