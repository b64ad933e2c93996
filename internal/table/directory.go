package table

import "github.com/sorrel-db/sorrel/internal/mem"

// A directory is the handle of an array of links: its Ref and its depth. The top
// depth bits of a hash choose a link. A segment of less depth has several in a row.
type directory uint64

// A link is two words: a segment and, in the first link to it, its count of items.
const linkWords = 2

func newDirectory(c *mem.Cache, depth uint) directory {
	return directory(c.Alloc(linkWords*8<<depth))<<depthBits | directory(depth)
}

func (d directory) free(c *mem.Cache)   { c.Free(d.ref(), linkWords*8<<d.depth()) }
func (d directory) ref() mem.Ref        { return mem.Ref(d >> depthBits) }
func (d directory) depth() uint         { return uint(d & (1<<depthBits - 1)) }
func (d directory) index(hash Hash) int { return int(uint64(hash) << d.depth() >> HashBits) }

func (d directory) words(h *mem.Heap) []int64 {
	return mem.Words[int64](h, d.ref(), linkWords<<d.depth())
}

func (d directory) segmentOf(h *mem.Heap, hash Hash) segment {
	return segment(d.words(h)[d.index(hash)*linkWords])
}

// locate returns the segment of a hash, and its count.
func (d directory) locate(h *mem.Heap, hash Hash) (segment, *int64) {
	seg := d.segmentOf(h, hash)
	return seg, &d.words(h)[d.index(seg.start(hash))*linkWords+1]
}

// link makes seg, which has count items, the segment of a hash and its neighbours.
func (d directory) link(h *mem.Heap, hash Hash, seg segment, count int64) {
	words, start := d.words(h), seg.start(hash)
	for i := d.index(start); i < d.index(start+seg.span()); i++ {
		words[i*linkWords], words[i*linkWords+1] = int64(seg), count
	}
}

// resized returns a copy with another depth, which is no less than any segment's.
func (d directory) resized(c *mem.Cache, depth uint) directory {
	h, resized := c.Heap(), newDirectory(c, depth)
	for hash := Hash(0); hash < End; {
		seg, count := d.locate(h, hash)
		resized.link(h, hash, seg, *count)
		hash += seg.span()
	}
	return resized
}

// deepest returns the greatest depth of any segment.
func (d directory) deepest(h *mem.Heap) uint {
	var depth uint
	words := d.words(h)
	for i := 0; i < len(words) && depth < d.depth(); i += linkWords {
		depth = max(depth, segment(words[i]).depth())
	}
	return depth
}
