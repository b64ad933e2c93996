package keyspace

import (
	"sync"
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/latency"
)

// A memoryLimit bounds the heap's blocks, and so nearly all that it takes from the system.
type memoryLimit struct {
	bytes atomic.Int64 // or 0
	// ceiling is what writers keep the blocks under. It is above the limit only while that is being lowered.
	ceiling atomic.Int64

	mu sync.Mutex // held while the ceiling is set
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

// used leaves out what is about to be freed, or one large victim would be followed by many.
func (ks *Keyspace) used() int64 { return ks.heap.Used() - ks.reclaimer.bytes.Load() }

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
	tx.evictUntil(func() bool {
		used := ks.used()
		l.ceiling.Store(max(limit, min(used, l.ceiling.Load())))
		return used <= limit
	})
}

// minRemnant spares a small limit, beside which the process itself is large anyway.
func minRemnant(limit int64) int64 { return max(0, 16<<20-limit) }

// MakeRoom evicts keys if the heap is over its limit, and reports whether a write
// may add to it. The Tx is between transactions, and may leave its loop.
func (tx *Tx) MakeRoom() bool {
	ks := tx.ks
	limit := ks.limit.bytes.Load()
	if limit == 0 {
		return true
	}
	if ks.heap.Resident() > limit+allowance(limit) {
		tx.giveBack(limit)
	}
	return ks.isUnderCeiling() || tx.evictUntil(ks.isUnderCeiling) != nothingLeft
}

func (ks *Keyspace) isUnderCeiling() bool { return ks.used() <= ks.limit.ceiling.Load() }

// giveBack has a writer help to return memory, which writers can strand faster than the background
// frees it, as when values change size. It takes one step, or far past the limit as many as it needs.
func (tx *Tx) giveBack(limit int64) {
	ks, spare := tx.ks, allowance(limit)
	for more := true; more; more = more && ks.heap.Resident()-ks.heap.Used() > spare+spare/2 {
		tx.Spend(compactStepBytes / 4)
		more = ks.heap.TrimTo(spare/4) || (ks.Compacting() || ks.Reclaimable() > spare/4) && ks.Compact()
	}
	tx.spent = 0
}
