package mem

// A Chute frees many blocks without being told their sizes, so their owner need not read
// them. It loads a batch together, and takes one lock for all that are of a size. Its
// zero value, given a Cache, is empty. Nothing is surely free until Flush.
type Chute struct {
	Cache *Cache
	count int
	refs  [256]Ref
}

// Add takes a block that is not lent, or 0. Telling those apart costs no branch.
func (c *Chute) Add(ref Ref) {
	c.refs[c.count] = ref
	if c.count += int((ref | -ref) >> 63); c.count == len(c.refs) {
		c.Flush()
	}
}

// Flush frees the blocks that have gathered.
func (c *Chute) Flush() {
	h, refs := c.Cache.heap, c.refs[:c.count]
	if c.count = 0; len(refs) == 0 {
		return
	}
	var spots [len(c.refs)]Spot
	for i, ref := range refs {
		spots[i] = Spot(h.address(ref))
		if Checked {
			h.checker.freed(h, ref, h.sizeOf(ref))
		}
	}
	prefetchEach(&spots[0], len(refs))
	// A collection's blocks are mostly of one size. The cache sorts the rest.
	if common := h.classAt(refs[0]); common != 0 {
		refs = refs[:h.putBack(common, refs)]
	}
	for _, ref := range refs {
		if class := h.classAt(ref); class != 0 {
			c.Cache.keep(class, ref)
		} else {
			h.freeRun(pageOf(ref))
		}
	}
}

// classAt returns the class of a block, or 0 if it is large.
func (h *Heap) classAt(ref Ref) class { return h.pages.run(h.slabOf(ref)).class }

func (h *Heap) sizeOf(ref Ref) int {
	if class := h.classAt(ref); class != 0 {
		return class.size()
	}
	return int(h.pages.run(pageOf(ref)).pages) * PageSize
}
