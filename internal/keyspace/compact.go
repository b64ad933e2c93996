package keyspace

import (
	"sync"
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/table"
)

// A step of the compactor lets go of its shard after this many keys, or about this many bytes moved.
const (
	compactStepKeys  = 256
	compactStepBytes = 256 << 10
)

// The compactor offers every key's blocks to an evacuation of the heap, a step
// at a time. It has no goroutine: whoever wants the memory back takes the steps.
type compactor struct {
	running atomic.Bool
	// stuck is the spare memory that the last pass could not free, and so is no reason for another.
	stuck atomic.Int64

	mu    sync.Mutex
	tx    *Tx
	db    int
	next  position
	slots []table.Slot
}

// Reclaimable returns about how much memory a pass of [Keyspace.Compact] would free.
func (ks *Keyspace) Reclaimable() int64 { return ks.heap.Slack().Spare - ks.compactor.stuck.Load() }

// ForgetStuck makes a little of what could not be freed worth another try.
func (ks *Keyspace) ForgetStuck() {
	stuck := &ks.compactor.stuck
	stuck.Store(min(stuck.Load()*255/256, ks.heap.Slack().Spare))
}

// Compacting reports whether a pass is under way.
func (ks *Keyspace) Compacting() bool { return ks.compactor.running.Load() }

// Compact takes a short step towards emptying the heap's sparse slabs, and starts a
// pass if none is under way. It reports whether the pass has more. The caller holds no shard.
func (ks *Keyspace) Compact() bool {
	c := &ks.compactor
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.running.Swap(true) {
		c.tx, c.db, c.next = ks.NewTx(buffer.NewPool(ks.heap)), 0, 0
		c.tx.Host = background{}
		ks.heap.BeginEvacuation()
	}
	if c.step(); c.db < len(ks.dbs) {
		return true
	}
	c.end()
	return false
}

func (c *compactor) end() {
	if c.running.Swap(false) {
		c.tx.Drain()
		c.stuck.Store(c.tx.heap.EndEvacuation())
		c.tx = nil
	}
}

func (c *compactor) step() {
	tx, shard := c.tx, c.next.shard()
	tx.visit(shard)
	defer tx.depart()
	d := tx.ks.dbs[c.db].Load()
	if d != nil {
		c.next = positionOf(shard, c.relocateFrom(&d.parts[shard], shard, c.next.hash()))
	}
	if d == nil || c.next == endPosition {
		c.db, c.next = c.db+1, 0
	}
}

// relocateFrom returns the hash to go on from. The caller holds the shard.
func (c *compactor) relocateFrom(p *part, shard int, from table.Hash) table.Hash {
	tx, next := c.tx, table.End
	defer p.version.Add(1)
	if from == 0 {
		p.table.Relocate(tx.cache)
		if p.deadlines != nil {
			p.deadlines.Relocate(tx.cache)
		}
	}
	c.slots = c.slots[:0]
	for slot := range p.table.From(tx.heap, from) {
		if len(c.slots) >= compactStepKeys && slot.Hash() > c.slots[len(c.slots)-1].Hash() {
			next = slot.Hash()
			break
		}
		tx.heap.Prefetch(slot.Ref(), 0)
		c.slots = append(c.slots, slot)
	}
	moved := 0
	for _, slot := range c.slots {
		if moved > compactStepBytes && slot.Hash() > from {
			return slot.Hash()
		}
		if tx.ks.shards[shard].pinnerOf(positionOf(shard, slot.Hash())) == nil {
			moved += tx.relocate(p, slot)
		}
	}
	return next
}

// relocate offers an entry's blocks, and returns how many bytes moved.
func (tx *Tx) relocate(p *part, slot table.Slot) (moved int) {
	var e entry
	e.load(tx.heap, slot.Ref())
	if x := e.extent(); x.ref != 0 && x.capacity < mem.MinLoan && tx.heap.ShouldMove(x.ref, int(x.capacity)) {
		x.ref = tx.cache.Relocate(x.ref, int(x.capacity))
		payload := x.encode()
		copy(e.payload(), payload[:])
		moved += int(x.capacity)
	}
	if ref := tx.cache.Relocate(e.ref, len(e.b)); ref != e.ref {
		p.table.Replace(tx.heap, slot.Hash(), e.ref, ref)
		moved += len(e.b)
	}
	return moved
}
