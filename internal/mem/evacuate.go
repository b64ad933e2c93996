package mem

import "sync/atomic"

// An evacuation empties sparse slabs. The heap cannot find a block's owner, so the
// owners offer it all their blocks, in any order and over any time, through
// [Cache.Relocate]. The first block that is offered of each slab decides its fate.
type evacuation struct {
	running atomic.Uint32 // the number of the one that is under way, or 0
	count   uint32
	// owed is the spare memory that there was at its start, less what it has freed.
	owed atomic.Int64
}

// A slab's verdict is the number of the last evacuation that judged it, above a bit that says that it is leaving.
func verdictOf(evacuation uint32, leaving uint32) uint32 { return evacuation<<1 | leaving }

func (r *run) isLeaving() bool { return atomic.LoadUint32(&r.verdict)&1 != 0 }

// Slack is the memory in slabs that holds no block.
type Slack struct {
	Spare   int64 // what an evacuation could free
	Remnant int64 // what is less than a slab for each size, and must stay
}

// Slack returns the memory in slabs that holds no block.
func (h *Heap) Slack() Slack { return Slack{h.spare.Load(), h.remnant.Load()} }

// BeginEvacuation starts one. Only one may be under way.
func (h *Heap) BeginEvacuation() {
	h.evacuation.count = h.evacuation.count%(1<<30) + 1
	h.evacuation.owed.Store(h.spare.Load())
	h.evacuation.running.Store(h.evacuation.count)
}

// EndEvacuation puts the slabs that could not be emptied back into use, and returns the spare memory that it failed to free.
func (h *Heap) EndEvacuation() (stuck int64) {
	h.evacuation.running.Store(0)
	for c := range class(numClasses) {
		for more := true; more; {
			more = h.reprieve(c)
		}
	}
	return max(0, h.evacuation.owed.Load())
}

func (h *Heap) reprieve(c class) bool {
	list := &h.classes[c]
	list.mu.Lock()
	defer list.mu.Unlock()
	first := page(list.leaving)
	if first == 0 {
		return false
	}
	slab := h.pages.run(first)
	atomic.StoreUint32(&slab.verdict, 0)
	list.leaving.remove(&h.pages, first)
	list.open.push(&h.pages, first)
	list.openSlabs++
	h.addRoom(c, list.capacity)
	return true
}

// Relocate moves a block if its slab is to be emptied, and returns where it is now.
// The caller holds the only copies of its Ref. Outside an evacuation nothing moves,
// nor does a block that the system has no memory for.
func (c *Cache) Relocate(ref Ref, size int) Ref {
	h, moved := c.heap, ref
	if !h.ShouldMove(ref, size) || !Try(func() { moved = c.Alloc(size) }) {
		return ref
	}
	copy(h.Bytes(moved, BlockSize(size)), h.Bytes(ref, BlockSize(size)))
	c.Free(ref, size)
	return moved
}

// ShouldMove offers a block to the evacuation, and reports whether Relocate would move it.
func (h *Heap) ShouldMove(ref Ref, size int) bool {
	current := h.evacuation.running.Load()
	if current == 0 || isLarge(size) {
		return false
	}
	first := h.slabOf(ref)
	slab := h.pages.run(first)
	if atomic.LoadUint32(&slab.verdict)>>1 != current {
		h.judge(classOf(size), first, current)
	}
	return slab.isLeaving()
}

// judge has a slab leave if it is among the sparser of its class, and the others have room for its blocks.
func (h *Heap) judge(c class, first page, current uint32) {
	list, slab := &h.classes[c], h.pages.run(first)
	list.mu.Lock()
	defer list.mu.Unlock()
	room := list.capacity - int(slab.used)
	switch {
	case slab.verdict>>1 == current:
	case room == 0, list.room < list.capacity, 2*room < list.capacity && room < list.room/list.openSlabs:
		atomic.StoreUint32(&slab.verdict, verdictOf(current, 0))
	default:
		atomic.StoreUint32(&slab.verdict, verdictOf(current, 1))
		list.open.remove(&h.pages, first)
		list.leaving.push(&h.pages, first)
		list.openSlabs--
		h.addRoom(c, -list.capacity)
	}
}

// freeIfLeaving keeps a block of a leaving slab out of a cache, from which it would be used again.
func (h *Heap) freeIfLeaving(c class, ref Ref) bool {
	if !h.pages.run(h.slabOf(ref)).isLeaving() {
		return false
	}
	h.putBack(c, []Ref{ref})
	return true
}
