package mem

import (
	"encoding/binary"
	"sync"
	"sync/atomic"
)

// A slabList holds the slabs of one class that have a block to give.
type slabList struct {
	mu        sync.Mutex
	open      runList
	leaving   runList // those that an evacuation is emptying
	openSlabs int
	capacity  int // of a slab, in blocks
	room      int // the free blocks in open slabs, less those still in leaving ones
}

// slabState is the part of a run that only slabs use.
type slabState struct {
	verdict uint32
	class   class  // 0 in a run that is one large block
	used    uint16 // blocks given out
	carved  uint16 // blocks ever given out; the pages beyond them are untouched
	freed   uint16 // 1 + the index of the first block on the free list, or 0
}

func (h *Heap) slabOf(ref Ref) page { return h.pages.run(pageOf(ref)).first }

// fill moves up to a batch of blocks from one slab to a cache.
func (h *Heap) fill(c class, ready *stack) {
	list := &h.classes[c]
	list.mu.Lock()
	defer list.mu.Unlock()

	added := 0
	if list.open == 0 {
		h.addSlab(c)
		added = list.capacity
	}
	first := page(list.open)
	slab, size := h.pages.run(first), c.size()
	if current := h.evacuation.running.Load(); current != 0 {
		atomic.StoreUint32(&slab.verdict, verdictOf(current, 0)) // its new blocks may never be offered
	}
	taken := min(c.batch(), list.capacity-int(slab.used))
	for range taken {
		ready.push(h, h.takeBlock(first, slab, size))
	}
	if int(slab.used) == list.capacity {
		list.open.remove(&h.pages, first)
		list.openSlabs--
	}
	h.used.Add(int64(taken * size))
	h.addRoom(c, added-taken)
}

func (h *Heap) addSlab(c class) {
	pages := c.slabPages()
	first := h.pages.alloc(pages)
	for p := range page(pages) {
		h.pages.run(first + p).first = first
	}
	h.pages.run(first).slabState = slabState{class: c}
	list := &h.classes[c]
	list.open.push(&h.pages, first)
	list.openSlabs++
	list.capacity = pages * PageSize / c.size()
}

// addRoom keeps the heap's slack in step with a class, whose lock the caller holds.
func (h *Heap) addRoom(c class, blocks int) {
	list := &h.classes[c]
	before, after := max(0, list.room), max(0, list.room+blocks)
	list.room += blocks
	spare := (after/list.capacity - before/list.capacity) * list.capacity
	if spare != 0 {
		h.spare.Add(int64(spare * c.size()))
	}
	h.remnant.Add(int64((after - before - spare) * c.size()))
}

func (h *Heap) takeBlock(first page, slab *run, size int) Ref {
	slab.used++
	if slab.freed == 0 {
		slab.carved++
		return first.ref() + Ref(slab.carved-1)*Ref(size/granule)
	}
	ref := first.ref() + Ref(slab.freed-1)*Ref(size/granule)
	slab.freed = binary.LittleEndian.Uint16(h.link(ref))
	return ref
}

// spill moves blocks from a cache back to their slabs until keep are left.
func (h *Heap) spill(c class, ready *stack, keep int32) {
	var room [2 * maxBatch]Ref
	for ready.count > keep {
		refs := room[:min(len(room), int(ready.count-keep))]
		for i := range refs {
			refs[i] = ready.pop(h)
		}
		h.putBack(c, refs)
	}
}

// putBack returns the blocks of a class to their slabs. It moves any others to the front, and says how many those are.
func (h *Heap) putBack(c class, refs []Ref) (others int) {
	list, size, emptied := &h.classes[c], c.size(), 0
	list.mu.Lock()
	defer list.mu.Unlock()
	for _, ref := range refs {
		first := h.slabOf(ref)
		slab := h.pages.run(first)
		if slab.class != c {
			refs[others] = ref
			others++
			continue
		}
		if int(slab.used) == list.capacity {
			list.open.push(&h.pages, first)
			list.openSlabs++
		}
		binary.LittleEndian.PutUint16(h.link(ref), slab.freed)
		slab.freed = uint16(uint32(ref-first.ref())*granule/uint32(size)) + 1
		if slab.used--; slab.used == 0 {
			emptied += h.dropSlab(c, first)
		}
	}
	h.used.Add(-int64((len(refs) - others) * size))
	h.addRoom(c, len(refs)-others-emptied)
	return others
}

// dropSlab frees a slab that is empty, and returns how much of its class's room goes with it.
func (h *Heap) dropSlab(c class, first page) (room int) {
	list := &h.classes[c]
	if h.pages.run(first).isLeaving() {
		list.leaving.remove(&h.pages, first)
		h.evacuation.owed.Add(-int64(list.capacity * c.size()))
	} else {
		list.open.remove(&h.pages, first)
		list.openSlabs--
		room = list.capacity
	}
	h.pages.free(first)
	return room
}
