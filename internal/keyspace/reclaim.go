package keyspace

import (
	"sync"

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
	mu      sync.Mutex
	pending []holdings
	running bool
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
	if tx.ks.handOver(held.root) {
		return
	}
	t, cell := tx.ks.types[held.kind], &tx.viewed
	cell.Env = tx.env
	cell.Reset(nil, held.root, 0)
	if t.Bytes(cell) <= maxFreedAtOnce {
		// The caller may hold a shard, and so cannot step aside.
		tx.env.Meter = nil
		t.Free(cell)
		tx.env.Meter = tx
		return
	}
	tx.ks.reclaimLater(held)
}

func (ks *Keyspace) reclaimLater(held holdings) {
	r := &ks.reclaimer
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pending = append(r.pending, held); !r.running {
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
			ks.types[held.kind].Free(&cell)
		}
	}
}

// take returns what is pending. If that is nothing, the goroutine must end.
func (r *reclaimer) take() []holdings {
	r.mu.Lock()
	defer r.mu.Unlock()
	pending := r.pending
	r.pending, r.running = nil, len(pending) > 0
	return pending
}
