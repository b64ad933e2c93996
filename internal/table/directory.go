package table

import "github.com/sorrel-db/sorrel/internal/mem"

// A directory is the handle of an array of links: its Ref and its depth. The top
// depth bits of a hash choose a link. A segment of less depth has several in a row.
//
// At depth 0 there is no array, and the handle is that of the only segment. That spares a small table a block and a cache miss.
type directory uint64

// A link is two words: a segment and, in the first link to it, its count of items.
const linkWords = 2

// newDirectory returns one whose every link has yet to be made.
func newDirectory(c *mem.Cache, depth uint) directory {
	if depth == 0 {
		return 0
	}
	return directory(c.Alloc(linkWords*8<<depth))<<depthBits | directory(depth)
}

func (d directory) ref() mem.Ref        { return mem.Ref(d >> depthBits) }
func (d directory) depth() uint         { return uint(d & (1<<depthBits - 1)) }
func (d directory) index(hash Hash) int { return int(uint64(hash) << d.depth() >> HashBits) }

// bytes returns the size of the array.
func (d directory) bytes() int { return int(min(d.depth(), 1)) * linkWords * 8 << d.depth() }

func (d directory) free(c *mem.Cache) {
	if d.depth() > 0 {
		c.Free(d.ref(), d.bytes())
	}
}

func (d directory) words(h *mem.Heap) []int64 {
	return mem.Words[int64](h, d.ref(), linkWords<<d.depth())
}

func (d directory) segmentOf(h *mem.Heap, hash Hash) segment {
	if d.depth() == 0 {
		return segment(d)
	}
	return segment(d.words(h)[d.index(hash)*linkWords])
}

// locate returns the segment of a hash, and its count.
func (t *Table) locate(h *mem.Heap, hash Hash) (segment, int64) {
	d := t.directory()
	if d.depth() == 0 {
		return segment(d), int64(t.len)
	}
	words := d.words(h)
	seg := segment(words[d.index(hash)*linkWords])
	return seg, words[d.index(seg.start(hash))*linkWords+1]
}

// recount notes that the segment of a hash has gained or lost items.
func (t *Table) recount(h *mem.Heap, hash Hash, seg segment, change int) {
	t.len += change
	if d := t.directory(); d.depth() > 0 {
		d.words(h)[d.index(seg.start(hash))*linkWords+1] += int64(change)
	}
}

// link makes seg, which has count items, the segment of a hash and its neighbours.
func (t *Table) link(h *mem.Heap, hash Hash, seg segment, count int64) {
	t.root.Store(uint64(t.directory().with(h, hash, seg, count)))
}

// with is link for a directory that no table has yet. It returns the handle to go on with.
func (d directory) with(h *mem.Heap, hash Hash, seg segment, count int64) directory {
	if d.depth() == 0 {
		return directory(seg)
	}
	words, start := d.words(h), seg.start(hash)
	for i := d.index(start); i < d.index(start+seg.span()); i++ {
		words[i*linkWords], words[i*linkWords+1] = int64(seg), count
	}
	return d
}

// setDepth gives the directory another depth, which is no less than any segment's.
func (t *Table) setDepth(c *mem.Cache, depth uint) {
	h, old, resized := c.Heap(), t.directory(), newDirectory(c, depth)
	for hash := Hash(0); hash < End; {
		seg, count := t.locate(h, hash)
		resized = resized.with(h, hash, seg, count)
		hash += seg.span()
	}
	t.root.Store(uint64(resized))
	old.free(c)
}

// deepest returns the greatest depth of any segment.
func (d directory) deepest(h *mem.Heap) uint {
	var depth uint
	for hash := Hash(0); hash < End && depth < d.depth(); hash += End >> d.depth() {
		depth = max(depth, d.segmentOf(h, hash).depth())
	}
	return depth
}
