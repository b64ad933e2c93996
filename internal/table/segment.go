package table

import (
	"math/bits"

	"github.com/sorrel-db/sorrel/internal/mem"
)

const (
	slotSize = 8
	// window is how many slots a search reads at once. A segment ends in that many gaps.
	window = 8
	// overflow is room before those for items that are pushed past the last home.
	// Without it, most small segments would have to grow long before they were full.
	overflow = 3

	minSlots   = 16
	splitSlots = 16 << 10 // a segment that would outgrow this is split
	// Segments from pagedSlots up take whole pages, which go back to the system
	// when outgrown. Blocks in slabs would leave holes behind.
	pagedSlots = 1 << 10

	// maxDrift is how far from home an item may be. Random hashes never come near
	// it. Adding or removing in the order of a scan does: it crowds one end of a
	// segment, which must then be sized for that end and not for its count.
	maxDrift = 64

	depthBits = 5
	sizeBits  = 64 - mem.RefBits - depthBits
)

// A segment is the handle of an array of slots: its Ref, its size and its
// depth. It holds all hashes that share their top depth bits.
type segment uint64

func makeSegment(ref mem.Ref, size int, depth uint) segment {
	return segment(ref)<<(sizeBits+depthBits) | segment(size)<<depthBits | segment(depth)
}

func newSegment(c *mem.Cache, size int, depth uint) segment {
	seg := makeSegment(c.Alloc(size*slotSize), size, depth)
	clear(seg.slots(c.Heap()))
	return seg
}

func (s segment) free(c *mem.Cache)        { c.Free(s.ref(), s.size()*slotSize) }
func (s segment) ref() mem.Ref             { return mem.Ref(s >> (sizeBits + depthBits)) }
func (s segment) size() int                { return int(s >> depthBits & (1<<sizeBits - 1)) }
func (s segment) depth() uint              { return uint(s & (1<<depthBits - 1)) }
func (s segment) slots(h *mem.Heap) []Slot { return mem.Words[Slot](h, s.ref(), s.size()) }

// span returns how many hashes the segment holds, and start the first of them.
func (s segment) span() Hash           { return End >> s.depth() }
func (s segment) start(hash Hash) Hash { return hash &^ (s.span() - 1) }

// homes returns how many slots hashes map to. Nothing wraps around, so the rest catch the overflow.
func (s segment) homes() int { return s.size() - s.size()>>7 - window - 1 - overflow }

// home returns the first slot that a hash may be in.
func (s segment) home(hash Hash) int {
	fraction := uint32(hash) << (32 - HashBits) << s.depth()
	return int(uint64(fraction) * uint64(s.homes()) >> 32)
}

// capacity returns the count beyond which inserts would move too many slots. A small segment has few to move, and may be fuller.
func (s segment) capacity() int64 { return int64(s.homes() - s.homes()/10 + 2*overflow) }

// drift returns how far from home an item may be. The deepest segments allow any, as they may hold many equal hashes.
func (s segment) drift() int {
	if s.depth() == maxDepth {
		return s.size()
	}
	return maxDrift
}

// shouldShrink holds only now and then as a count falls, since an attempt can fail.
func (s segment) shouldShrink(count int64) bool {
	every := int64(1) << bits.Len(uint(s.size()/32))
	return count&(every-1) == 0 && 2*sizeFor(count) <= s.size() || count == 0
}

// sizeFor returns a size that holds count items with about a twelfth to spare.
func sizeFor(count int64) int { return roundSize(int(count+count>>2-count>>5) + window + 2) }

func roundSize(size int) int {
	const slotsPerPage = mem.PageSize / slotSize
	if size >= pagedSlots {
		return (size + slotsPerPage/2) / slotsPerPage * slotsPerPage
	}
	return mem.BlockSize(max(size, minSlots)*slotSize) / slotSize
}

// nextSize returns a size that is surely larger.
func nextSize(size int, growth Growth) int {
	const slotsPerPage = mem.PageSize / slotSize
	if size >= pagedSlots {
		return roundSize(size + max(size/16, slotsPerPage))
	}
	return roundSize(size + max(size>>growth, window))
}

// seek returns the index of the first slot from home on that is a gap or has at least the given hash.
func seek(slots []Slot, home int, hash Hash) int {
	for {
		before := countBefore((*[window]Slot)(slots[home:]), hash)
		if home += int(before); before < window-1 {
			return home
		}
	}
}

// countBefore returns how many items in a window have a smaller hash, up to all but one. From
// a hash's home on, such items come first, so it can bisect, with no branch to mispredict.
func countBefore[W ~uint64](w *[window]W, hash Hash) uint {
	limit := uint64(makeSlot(hash, 0))
	// A gap wraps around when one is taken off, and does not count.
	_, four := bits.Sub64(uint64(w[3])-1, limit, 0)
	at := four & 1 * 4
	_, two := bits.Sub64(uint64(w[at+1])-1, limit, 0)
	at += two & 1 * 2
	_, one := bits.Sub64(uint64(w[at])-1, limit, 0)
	return uint(at + one)
}

func indexOf(slots []Slot, s segment, item Slot) int {
	i := seek(slots, s.home(item.Hash()), item.Hash())
	for slots[i] != item {
		i++
	}
	return i
}

// insert shifts the items after the new one up to the next gap. It fails if they would run off the end or drift too far.
func (s segment) insert(h *mem.Heap, item Slot) bool {
	slots := s.slots(h)
	at := seek(slots, s.home(item.Hash()), item.Hash())
	gap, last := at, item
	for ; slots[gap] != 0; gap++ {
		last = slots[gap]
	}
	if gap >= len(slots)-window || max(at-s.home(item.Hash()), gap-s.home(last.Hash())) > s.drift() {
		return false
	}
	copy(slots[at+1:gap+1], slots[at:gap])
	slots[at] = item
	return true
}

// remove closes the gap with the items after it that are not at home, so there are no tombstones.
func (s segment) remove(h *mem.Heap, item Slot) {
	slots := s.slots(h)
	at := indexOf(slots, s, item)
	for next := slots[at+1]; next != 0 && s.home(next.Hash()) <= at; next = slots[at+1] {
		slots[at] = next
		at++
	}
	slots[at] = 0
}

// fill places the items of the sources, which are in order, in an empty segment. It fails as insert does.
func (s segment) fill(h *mem.Heap, sources [][]Slot) bool {
	slots := s.slots(h)
	next, end, maxDrift := 0, len(slots)-window, s.drift()
	for _, source := range sources {
		for _, item := range source {
			// Gaps take the same path as items, which costs less than a branch would.
			home := s.home(item.Hash())
			at, filled := max(next, home), int((item|-item)>>63)
			if at > end || (at-home)*filled > maxDrift {
				return false
			}
			slots[at] = item
			next = at + filled
		}
	}
	return next <= end
}
