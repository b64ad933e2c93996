package table

import "github.com/sorrel-db/sorrel/internal/mem"

// maxDepth leaves each segment enough hashes to spread its items. Past it, segments grow instead of splitting.
const maxDepth = HashBits - 7

func (t *Table) create(c *mem.Cache) {
	dir := newDirectory(c, 0)
	dir.link(c.Heap(), 0, newSegment(c, minSlots, 0), 0)
	t.root.Store(uint64(dir))
}

// grow makes room in the segment of a hash.
func (t *Table) grow(c *mem.Cache, hash Hash, growth Growth) {
	h := c.Heap()
	seg, count := t.directory().locate(h, hash)
	size := nextSize(seg.size(), growth)
	if size > splitSlots && seg.depth() < maxDepth {
		t.split(c, hash, seg, *count)
		return
	}
	t.directory().link(h, hash, build(c, size, seg.depth(), seg.slots(h)), *count)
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
	t.directory().link(h, start, low, lowCount)
	t.directory().link(h, middle, high, count-lowCount)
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
	seg, count := t.directory().locate(h, hash)
	if size := sizeFor(*count); size < seg.size() {
		if smaller := tryBuild(c, size, seg.depth(), seg.slots(h)); smaller != 0 {
			t.directory().link(h, hash, smaller, *count)
			seg.free(c)
		}
	}
}

// merge joins the segment of a hash to its other half, if the result is far from splitting again.
func (t *Table) merge(c *mem.Cache, hash Hash) bool {
	h, dir := c.Heap(), t.directory()
	seg := dir.segmentOf(h, hash)
	if seg.depth() == 0 {
		return false
	}
	low, lowCount := dir.locate(h, hash&^seg.span())
	high, highCount := dir.locate(h, hash|seg.span())
	count := *lowCount + *highCount
	if low.depth() != high.depth() || sizeFor(count) > splitSlots/2 {
		return false
	}
	merged := tryBuild(c, sizeFor(count), seg.depth()-1, low.slots(h), high.slots(h))
	if merged == 0 {
		return false
	}
	dir.link(h, hash, merged, count)
	low.free(c)
	high.free(c)
	return true
}

func (t *Table) setDepth(c *mem.Cache, depth uint) {
	old := t.directory()
	t.root.Store(uint64(old.resized(c, depth)))
	old.free(c)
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
