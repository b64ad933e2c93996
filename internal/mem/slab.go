package mem

import (
	"encoding/binary"
	"sync"
)

// A slabList holds the slabs of one class that have a block to give.
type slabList struct {
	mu   sync.Mutex
	open runList
}

// slabState is the part of a run that only slabs use.
type slabState struct {
	used   uint16 // blocks given out
	carved uint16 // blocks ever given out; the pages beyond them are untouched
	freed  uint16 // 1 + the index of the first block on the free list, or 0
}

// fill moves up to a batch of blocks from one slab to a cache.
func (h *Heap) fill(c class, ready *stack) {
	list := &h.classes[c]
	list.mu.Lock()
	defer list.mu.Unlock()

	if list.open == 0 {
		list.open.push(&h.pages, h.newSlab(c))
	}
	first := page(list.open)
	slab, size := h.pages.run(first), c.size()
	capacity := int(slab.pages) * PageSize / size
	taken := min(c.batch(), capacity-int(slab.used))
	for range taken {
		ready.push(h, h.takeBlock(first, slab, size))
	}
	if int(slab.used) == capacity {
		list.open.remove(&h.pages, first)
	}
	h.used.Add(int64(taken * size))
}

func (h *Heap) newSlab(c class) page {
	pages := c.slabPages()
	first := h.pages.alloc(pages)
	for p := range page(pages) {
		h.pages.run(first + p).first = first
	}
	h.pages.run(first).slabState = slabState{}
	return first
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
	if ready.count <= keep {
		return
	}
	size := c.size()
	h.used.Add(-int64(ready.count-keep) * int64(size))

	list := &h.classes[c]
	list.mu.Lock()
	defer list.mu.Unlock()
	for ready.count > keep {
		ref := ready.pop(h)
		first := h.pages.run(pageOf(ref)).first
		slab := h.pages.run(first)
		if wasFull := (int(slab.used)+1)*size > int(slab.pages)*PageSize; wasFull {
			list.open.push(&h.pages, first)
		}
		binary.LittleEndian.PutUint16(h.link(ref), slab.freed)
		slab.freed = uint16(uint32(ref-first.ref())*granule/uint32(size)) + 1
		if slab.used--; slab.used == 0 {
			list.open.remove(&h.pages, first)
			h.pages.free(first)
		}
	}
}
