package keyspace

import (
	"sync"
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/latency"
	"github.com/sorrel-db/sorrel/internal/mem"
)

// These bound what one command does for the limit, whatever others do meanwhile.
const (
	// extraEviction is how much it may evict beyond the excess that it found.
	extraEviction = 256 << 10
	// maxHelp is its steps of compaction.
	maxHelp = 64
)

// A memoryLimit bounds the heap's blocks, and so nearly all that it takes from the system.
type memoryLimit struct {
	bytes atomic.Int64 // or 0
	// ceiling is what writers keep the blocks under. It is above the limit only while that is being lowered.
	ceiling atomic.Int64
	// barren says that the last attempt found nothing to evict, so that readers need not try.
	barren atomic.Bool

	mu sync.Mutex // held while the ceiling is set

	laps [numShards]lap
}

// allowance is how much more than a limit the heap may hold, in free pages and sparse slabs.
func allowance(limit int64) int64 { return max(limit/32, 2<<20) }

// SetMemoryLimit sets the limit, or lifts it if given 0. [Keyspace.EnforceLimit] should follow.
func (ks *Keyspace) SetMemoryLimit(bytes int64) {
	ks.limit.mu.Lock()
	defer ks.limit.mu.Unlock()
	if ks.limit.bytes.Load() != bytes {
		ks.limit.ceiling.Store(max(bytes, ks.used()))
		ks.limit.bytes.Store(bytes)
	}
}

// used leaves out what no eviction would free, or one victim would be followed by all the
// rest: what is about to be freed, what a snapshot keeps, and the journal's backlog.
func (ks *Keyspace) used() int64 {
	used := ks.heap.Used() - ks.heap.Excused()
	if ks.cut.Load() != nil {
		used -= ks.heap.Bequeathed()
	}
	if ks.recording.Load() {
		safe := ks.journal.Safe()
		used -= int64(ks.journal.End() - safe)
	}
	return used
}

// excuseFlushed leaves flushed keys out of the limit, if they were all that there were. Otherwise
// their size is not known, and they count until they are freed. The caller holds every shard.
func (ks *Keyspace) excuseFlushed(flushed []*database) {
	for i := range ks.dbs {
		if ks.dbs[i].Load().stored() > 0 {
			return
		}
	}
	keys := 0
	for _, d := range flushed {
		keys += d.stored()
	}
	perKey := max(0, ks.used()) / int64(max(1, keys))
	for _, d := range flushed {
		d.excusedPerKey = perKey
	}
	ks.heap.Excuse(perKey * int64(keys))
}

// EnforceLimit evicts until the keys are within the limit, however long that takes. Writers
// meanwhile only make room for themselves. The caller holds no shard, and is on no event loop.
func (ks *Keyspace) EnforceLimit() {
	l := &ks.limit
	l.mu.Lock()
	defer l.mu.Unlock()
	limit := l.bytes.Load()
	if limit == 0 || ks.held.Load() {
		return
	}
	// With very many sizes of block, what no compaction can free must count too.
	limit -= min(limit/4, max(0, ks.heap.Slack().Remnant-allowance(limit)/2-minRemnant(limit)))
	defer l.ceiling.Store(limit)
	if ks.used() <= limit {
		return
	}
	defer ks.noteLatency(latency.EvictionCycle, clock.Mark())
	tx := ks.NewTx(buffer.NewPool(ks.heap))
	defer tx.Drain()
	tx.Host = background{}
	ks.Tick()
	finished := mem.Try(func() {
		tx.evictUntil(func() bool {
			used := ks.used()
			l.ceiling.Store(max(limit, min(used, l.ceiling.Load())))
			return used <= limit
		})
	})
	if !finished {
		tx.abandonChore()
	}
}

// minRemnant spares a small limit, beside which the process itself is large anyway.
func minRemnant(limit int64) int64 { return max(0, 16<<20-limit) }

// HasRoom reports, quickly, that MakeRoom would have nothing to do. There must be a limit.
func (tx *Tx) HasRoom() bool {
	l := &tx.ks.limit
	return tx.heap.Used() <= l.ceiling.Load() && !tx.ks.isBloated(l.bytes.Load())
}

func (ks *Keyspace) isBloated(limit int64) bool { return ks.heap.Resident() > limit+allowance(limit) }

// MakeRoom evicts keys if the heap is over its limit, and reports whether a write
// may add to it. The Tx is between transactions, and may leave its loop.
func (tx *Tx) MakeRoom() bool {
	limit := tx.ks.limit.bytes.Load()
	if limit == 0 {
		return true
	}
	if tx.ks.isBloated(limit) {
		tx.giveBack(limit)
	}
	return tx.evictExcess()
}

// KeepLimit is MakeRoom for a reader, which does only what is likely to be quick.
func (tx *Tx) KeepLimit() {
	if l := &tx.ks.limit; l.bytes.Load() != 0 && !l.barren.Load() {
		tx.evictExcess()
	}
}

func (tx *Tx) evictExcess() bool {
	ks, l := tx.ks, &tx.ks.limit
	excess := ks.used() - l.ceiling.Load()
	if excess <= 0 {
		return true
	}
	enough := tx.evictor.freed + excess + extraEviction
	return tx.evictUntil(func() bool { return tx.evictor.freed >= enough || ks.used() <= l.ceiling.Load() }) != nothingLeft
}

// giveBack has a writer help to return memory, which writers can strand faster than the background
// frees it, as when values change size. It takes one step, or far past the limit several.
func (tx *Tx) giveBack(limit int64) {
	ks, spare := tx.ks, allowance(limit)
	for range maxHelp {
		tx.Spend(LongJob / 8)
		more := ks.heap.TrimTo(spare/4) || (ks.Compacting() || ks.Reclaimable() > spare/4) && ks.Compact()
		if !more || ks.heap.Resident()-ks.heap.Used() <= spare+spare/2 {
			break
		}
	}
	tx.spent = 0
}

// abandonChore ends background work that a lack of memory has cut short. Like
// a session, it cannot go on if a change may have been made and not journalled.
func (tx *Tx) abandonChore() {
	if !tx.Abandon() {
		panic(mem.ErrExhausted)
	}
}
