package table

import "github.com/sorrel-db/sorrel/internal/mem"

// maxDepth leaves each segment enough hashes to spread its items. Past it, segments grow instead of splitting.
const maxDepth = HashBits - 7

// grow makes room in the segment of a hash.
func (t *Table) grow(c *mem.Cache, hash Hash, growth Growth) {
	h := c.Heap()
	seg, count := t.locate(h, hash)
	size := nextSize(seg.size(), growth)
	if size > splitSlots && seg.depth() < maxDepth {
		t.split(c, hash, seg, count)
		return
	}
	t.link(h, hash, build(c, size, seg.depth(), seg.slots(h)), count)
	seg.free(c)
}

func (t *Table) split(c *mem.Cache, hash Hash, seg segment, count int64) {
	h, depth := c.Heap(), seg.depth()+1
	if depth > t.directory().depth() {
		t.setDepth(c, depth)
	}
	start := seg.start(hash)
	middle := start + seg.span()/2
	slots := seg.slots(h)
	cut := seek(slots, seg.home(middle), middle)
	var lowCount int64
	for _, slot := range slots[:cut] {
		if slot != 0 {
			lowCount++
		}
	}
	low := build(c, sizeFor(lowCount), depth, slots[:cut])
	high := build(c, sizeFor(count-lowCount), depth, slots[cut:])
	t.link(h, start, low, lowCount)
	t.link(h, middle, high, count-lowCount)
	seg.free(c)
}

// shrink merges the sparse segment of a hash with its other half, or else makes it smaller.
func (t *Table) shrink(c *mem.Cache, hash Hash) {
	h := c.Heap()
	merged := false
	for t.merge(c, hash) {
		merged = true
	}
	if merged {
		if depth := t.directory().deepest(h); depth < t.directory().depth() {
			t.setDepth(c, depth)
		}
		return
	}
	seg, count := t.locate(h, hash)
	if size := sizeFor(count); size < seg.size() {
		if smaller := tryBuild(c, size, seg.depth(), seg.slots(h)); smaller != 0 {
			t.link(h, hash, smaller, count)
			seg.free(c)
		}
	}
}

// merge joins the segment of a hash to its other half, if the result is far from splitting again.
func (t *Table) merge(c *mem.Cache, hash Hash) bool {
	h := c.Heap()
	seg := t.directory().segmentOf(h, hash)
	if seg.depth() == 0 {
		return false
	}
	low, lowCount := t.locate(h, hash&^seg.span())
	high, highCount := t.locate(h, hash|seg.span())
	count := lowCount + highCount
	if low.depth() != high.depth() || sizeFor(count) > splitSlots/2 {
		return false
	}
	merged := tryBuild(c, sizeFor(count), seg.depth()-1, low.slots(h), high.slots(h))
	if merged == 0 {
		return false
	}
	t.link(h, hash, merged, count)
	low.free(c)
	high.free(c)
	return true
}

// build returns a segment of at least the given size with the items of a source.
func build(c *mem.Cache, size int, depth uint, source []Slot) segment {
	for ; ; size = nextSize(size, Briskly) {
		if seg := tryBuild(c, size, depth, source); seg != 0 {
			return seg
		}
	}
}

// tryBuild returns 0 if the items of the sources do not fit the size.
func tryBuild(c *mem.Cache, size int, depth uint, sources ...[]Slot) segment {
	seg := newSegment(c, size, depth)
	if !seg.fill(c.Heap(), sources) {
		seg.free(c)
		return 0
	}
	return seg
}
