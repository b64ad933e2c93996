package keyspace

import (
	"encoding/binary"
	"sync"
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/table"
	"github.com/sorrel-db/sorrel/internal/value"
)

const (
	minReclaimable = 2 << 20
	// maxSmallTables is the most that the slots' tables take in slabs. Larger ones have whole pages, and leave no gaps.
	maxSmallTables = 128 << 20
)

// The compactor offers every key's blocks to an evacuation of the heap, a step
// at a time. It has no goroutine: whoever wants the memory back takes the steps.
type compactor struct {
	running atomic.Bool
	// stuck is the spare memory that the last pass could not free, and so is no reason for another.
	stuck atomic.Int64
	// used is the memory that was in use when that pass began.
	used atomic.Int64

	mu       sync.Mutex
	mover    value.Mover
	cell     value.Cell
	db, part int
	start    position // of the part
	next     table.Hash
	// large are the hashes before next whose large values have yet to be walked, from the last.
	large []table.Hash
	// rival says which of the keys with that hash is being walked.
	rival int
}

// Reclaimable returns about how much memory a pass of [Keyspace.Compact] would free. A pass cannot tell the gaps
// that it failed to close from those that opened behind it, so its failure counts for less as the data grows or shrinks.
func (ks *Keyspace) Reclaimable() int64 {
	change := ks.heap.Used() - ks.compactor.used.Load()
	return ks.heap.Slack().Spare - max(0, ks.compactor.stuck.Load()-max(change, -change))
}

// IsWorthCompacting reports whether a pass would free a fair share of what is in use. By slot, a smaller
// share will do: as the keys grow in number, 16,384 tables move on from one size of block to the next.
func (ks *Keyspace) IsWorthCompacting() bool {
	worthwhile := max(minReclaimable, ks.heap.Used()/8)
	if ks.BySlot() {
		worthwhile = max(worthwhile/8, worthwhile-maxSmallTables)
	}
	return ks.Reclaimable() >= worthwhile
}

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
		c.cell.Env = ks.newEnv()
		c.mover.Env, c.db = c.cell.Env, 0
		c.used.Store(ks.heap.Used())
		ks.heap.BeginEvacuation()
	}
	for c.step(ks); c.db < len(ks.dbs); c.db++ {
		if c.part > 0 || c.next > 0 || ks.dbs[c.db].Load() != nil {
			return true
		}
	}
	c.end()
	return false
}

func (c *compactor) end() {
	if c.running.Swap(false) {
		c.mover.Mem.Drain()
		c.stuck.Store(c.mover.Heap.EndEvacuation())
	}
}

// step goes on through the parts of one shard.
func (c *compactor) step(ks *Keyspace) {
	shard := ks.startOfPart(c.part).shard()
	s := &ks.shards[shard]
	s.mu.Lock()
	defer s.mu.Unlock()
	d := ks.dbs[c.db].Load()
	c.mover.BeginStep()
	for end := (shard + 1) * ks.partsPerShard(); c.part < end; c.part++ {
		if c.start = ks.startOfPart(c.part); d != nil && d.occupied(shard).has(c.start.bay()) && !c.advance(ks, &d.parts[c.part]) {
			return
		}
		c.next, c.large, c.rival = 0, c.large[:0], 0
		c.mover.Rewind()
	}
	if c.part == ks.numParts() {
		c.db, c.part = c.db+1, 0
	}
}

// advance does a step's work in the current part, and reports whether that was the last.
func (c *compactor) advance(ks *Keyspace, p *part) (done bool) {
	m := &c.mover
	defer p.version.Add(1)
	if c.next == 0 {
		p.deadlines.Relocate(m.Mem)
	}
	for ; !m.IsSpent(); m.Charge(value.ElementCost) {
		switch {
		case len(c.large) > 0:
			c.walkLarge(ks, p)
		case c.next == table.End:
			return true
		default:
			c.next = p.table.Relocate(m.Mem, c.next, func(slot table.Slot) (mem.Ref, bool) {
				ref := slot.Ref()
				if !c.isPinned(ks, slot.Hash()) {
					ref = c.offerEntry(slot)
				}
				return ref, m.IsSpent()
			})
		}
	}
	return false
}

func (c *compactor) isPinned(ks *Keyspace, hash table.Hash) bool {
	c.mover.Charge(value.ElementCost)
	return ks.shards[c.start.shard()].pinnerOf(c.start.with(hash)) != nil
}

// offerEntry offers a key's own block and its extent, and returns where the first is now.
func (c *compactor) offerEntry(slot table.Slot) mem.Ref {
	var e entry
	e.load(c.mover.Heap, slot.Ref())
	switch held := e.holdings(); {
	case held.root != 0:
		c.large = append(c.large, slot.Hash())
	case held.extent.ref != 0 && !held.extent.isLent(c.mover.Heap):
		held.extent.ref = c.mover.Offer(held.extent.ref, int(held.extent.capacity))
		payload := held.extent.encode()
		copy(e.payload(), payload[:])
	}
	return c.mover.Offer(e.ref, len(e.b))
}

// walkLarge goes on with a large value. It finds the key anew, since anything may have become of it.
func (c *compactor) walkLarge(ks *Keyspace, p *part) {
	last := len(c.large) - 1
	rivals := p.table.Find(ks.heap, c.large[last])
	if c.rival >= len(rivals) || c.isPinned(ks, c.large[last]) {
		c.large, c.rival = c.large[:last], 0
		c.mover.Rewind()
		return
	}
	var e entry
	e.load(ks.heap, rivals[c.rival].Ref())
	if held := e.holdings(); held.root != 0 && !ks.isFrozen(held.root) {
		c.cell.Reset(nil, held.root, 0)
		done := c.mover.Walk(ks.types[held.kind], &c.cell)
		if binary.LittleEndian.PutUint64(e.payload(), uint64(c.cell.Root)); !done {
			return
		}
	}
	c.rival++
	c.mover.Rewind()
}

// isFrozen reports whether a cut has yet to write a root that nobody is editing. The caller holds its key's shard.
func (ks *Keyspace) isFrozen(root mem.Ref) bool {
	c := ks.cut.Load()
	if c == nil {
		return false
	}
	c.images.mu.Lock()
	defer c.images.mu.Unlock()
	return c.images.byRoot[root] != nil
}
