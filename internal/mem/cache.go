package mem

import "encoding/binary"

// A Cache allocates and frees blocks for one goroutine at a time. A block may
// be freed through any cache of its heap. Drain a cache before dropping it.
type Cache struct {
	heap  *Heap
	ready [numClasses]stack
}

// A stack is a list of free blocks, linked through their first bytes.
type stack struct {
	top   Ref
	count int32
	limit int32
}

// NewCache returns an empty cache.
func (h *Heap) NewCache() *Cache { return &Cache{heap: h} }

// Heap returns the heap that the cache draws on.
func (c *Cache) Heap() *Heap { return c.heap }

// Alloc returns a block of at least size bytes, whose content is arbitrary. It
// panics with [ErrExhausted] if the system refuses.
func (c *Cache) Alloc(size int) Ref {
	if isLarge(size) {
		return c.heap.AllocPages(size)
	}
	class := classOf(size)
	ready := &c.ready[class]
	if ready.top == 0 {
		c.heap.fill(class, ready)
	}
	ref := ready.pop(c.heap)
	c.heap.checker.allocated(c.heap, ref, size)
	return ref
}

// Free gives back a block that was allocated with the given size.
func (c *Cache) Free(ref Ref, size int) {
	if isLarge(size) {
		c.heap.FreePages(ref, size)
		return
	}
	c.heap.checker.freed(c.heap, ref, size)
	c.keep(classOf(size), ref)
}

// keep holds a free block ready.
func (c *Cache) keep(class class, ref Ref) {
	if c.heap.evacuation.running.Load() != 0 && c.heap.freeIfLeaving(class, ref) {
		return
	}
	ready := &c.ready[class]
	ready.push(c.heap, ref)
	if ready.count > ready.limit {
		batch := int32(class.batch())
		ready.limit = 2 * batch
		c.heap.spill(class, ready, batch)
	}
}

// free is Free for a caller that has no cache.
func (h *Heap) free(ref Ref, size int) {
	if isLarge(size) {
		h.FreePages(ref, size)
		return
	}
	h.checker.freed(h, ref, size)
	h.putBack(classOf(size), []Ref{ref})
}

// Drain gives the blocks held ready back to the heap.
func (c *Cache) Drain() {
	for i := range c.ready {
		if ready := &c.ready[i]; ready.count > 0 {
			c.heap.spill(class(i), ready, 0)
		}
	}
}

// AllocPages is Alloc for a size that is a multiple of [PageSize], which needs no cache.
func (h *Heap) AllocPages(size int) Ref {
	pages := pagesFor(size)
	first := h.pages.alloc(pages)
	head, ref := h.pages.run(first), first.ref()
	head.first, head.class = first, 0
	h.used.Add(int64(pages) * PageSize)
	h.checker.allocated(h, ref, size)
	return ref
}

// FreePages gives back a block from AllocPages.
func (h *Heap) FreePages(ref Ref, size int) {
	h.checker.freed(h, ref, size)
	h.freeRun(pageOf(ref))
}

func (h *Heap) freeRun(first page) {
	h.used.Add(-int64(h.pages.run(first).pages) * PageSize)
	h.pages.free(first)
}

func (s *stack) push(h *Heap, ref Ref) {
	binary.LittleEndian.PutUint64(h.link(ref), uint64(s.top))
	s.top = ref
	s.count++
}

func (s *stack) pop(h *Heap) Ref {
	ref := s.top
	s.top = Ref(binary.LittleEndian.Uint64(h.link(ref)))
	s.count--
	return ref
}

// link returns the bytes by which a free block points to the next.
func (h *Heap) link(ref Ref) []byte { return (*[minBlock]byte)(h.address(ref))[:] }
