package keyspace

import (
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/journal"
)

// A headcount is the size of a database, as it was counted under every shard. It stands until any key comes
// or goes. A running total would cost each of those a write to shared memory, where this costs the first one.
type headcount struct {
	standing atomic.Uint64 // 0, or one more than the database's number, above the count
	needs    atomic.Int64  // what a reply that tells of it must wait for
}

// countBits hold the most keys that a heap has room for.
const countBits = 36

// drop goes with any change to the size of a database. The caller holds a shard.
func (h *headcount) drop() {
	if h.standing.Load() != 0 {
		h.standing.Store(0)
	}
}

// Size returns the number of keys in the transaction's database. The transaction declared none, or is open-ended.
func (tx *Tx) Size() int {
	if tx.Open {
		return tx.countKeys() // which may include changes that nobody else is to see yet
	}
	h, db := &tx.ks.headcount, uint64(tx.DB+1)
	if standing := h.standing.Load(); standing>>countBits == db {
		tx.effects.needs = max(tx.effects.needs, journal.Offset(h.needs.Load()))
		return int(standing % (1 << countBits))
	}
	tx.lockEverything()
	defer tx.loosen()
	keys := tx.ks.dbs[tx.DB].Load().size()
	var needs journal.Offset
	for i := range tx.ks.shards {
		needs = max(needs, tx.ks.shards[i].lastWrite)
	}
	h.needs.Store(int64(needs))
	h.standing.Store(db<<countBits | uint64(keys))
	return keys
}

func (tx *Tx) countKeys() int {
	tx.lockEverything()
	defer tx.loosen()
	return tx.ks.dbs[tx.DB].Load().size()
}

// size leaves out the keys of hidden slots.
func (d *database) size() (total int) {
	for i := 0; d != nil && i < numShards; i++ {
		keys, _ := d.shownIn(i)
		total += keys
	}
	return total
}

// stored counts all keys.
func (d *database) stored() int {
	total := d.size()
	for i := 0; d != nil && d.racks != nil && i < numShards; i++ {
		total += d.racks[i].hiddenKeys
	}
	return total
}
