package keyspace

import (
	"sync"
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/latency"
	"github.com/sorrel-db/sorrel/internal/value"
)

const (
	// maxFreedAtOnce is the largest value that is freed by whoever removes it, in a few microseconds.
	maxFreedAtOnce = 8 << 10
	// rootCost is what it costs to copy a byte of a large value, which is in many pieces.
	rootCost = 4
)

// The reclaimer frees large values in the background. Its goroutine runs only while there are some.
type reclaimer struct {
	// objects counts its values, and the keys of databases that were flushed in the background.
	objects struct{ pending, freed atomic.Int64 }

	mu      sync.Mutex
	pending []garbage
	running bool
}

type garbage struct {
	holdings
	bytes int64 // that are excused from the memory limit
	swept bool  // so that freeing it is timed as a part of expiry
}

// free frees what an entry owned, which nobody can reach any more.
func (tx *Tx) free(held holdings) {
	held.extent.free(tx.cache)
	tx.freeRoot(held)
}

func (tx *Tx) freeRoot(held holdings) {
	if held.root != 0 {
		tx.reclaim(held)
	}
}

func (tx *Tx) reclaim(held holdings) {
	t, cell := tx.ks.types[held.kind], &tx.viewed
	cell.Env = tx.env
	cell.Reset(nil, held.root, 0)
	size := int64(t.Bytes(cell))
	if tx.ks.handOver(held.root, size) {
		return
	}
	if size <= maxFreedAtOnce {
		// The caller may hold a shard, and so cannot step aside.
		tx.env.Meter = nil
		t.Free(cell)
		tx.env.Meter = tx
		return
	}
	tx.heap.Excuse(size)
	tx.ks.reclaimLater(garbage{held, size, tx.sweeps})
}

func (ks *Keyspace) reclaimLater(g garbage) {
	r := &ks.reclaimer
	r.objects.pending.Add(1)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pending = append(r.pending, g); !r.running {
		r.running = true
		ks.background.Go(ks.reclaimPending)
	}
}

func (ks *Keyspace) reclaimPending() {
	cell := value.Cell{Env: ks.newEnv()}
	defer cell.Mem.Drain()
	for pending := ks.reclaimer.take(); len(pending) > 0; pending = ks.reclaimer.take() {
		for _, held := range pending {
			cell.Reset(nil, held.root, 0)
			started := clock.Mark()
			if ks.types[held.kind].Free(&cell); held.swept {
				ks.noteLatency(latency.ExpireCycle, started)
			}
			ks.heap.Excuse(-held.bytes)
			ks.reclaimer.countFreed(1)
		}
	}
}

// freeLater frees flushed databases in the background.
func (ks *Keyspace) freeLater(flushed []*database) {
	var keys int64
	for _, d := range flushed {
		keys += int64(d.stored())
	}
	ks.reclaimer.objects.pending.Add(keys)
	ks.background.Go(func() {
		ks.freeDatabases(flushed...)
		ks.reclaimer.countFreed(keys)
	})
}

func (r *reclaimer) countFreed(n int64) {
	r.objects.freed.Add(n)
	r.objects.pending.Add(-n)
}

// LazyPending returns how many values wait to be freed in the background.
func (ks *Keyspace) LazyPending() int64 { return ks.reclaimer.objects.pending.Load() }

// LazyFreed returns how many have been.
func (ks *Keyspace) LazyFreed() int64 { return ks.reclaimer.objects.freed.Load() }

// take returns what is pending. If that is nothing, the goroutine must end.
func (r *reclaimer) take() []garbage {
	r.mu.Lock()
	defer r.mu.Unlock()
	pending := r.pending
	r.pending, r.running = nil, len(pending) > 0
	return pending
}
