// Package deadline is the ordered index that finds what falls due in a table.
//
// It does not list items. It cuts the table's hashes into ranges of about 16
// items, and keeps a tree of lower bounds over them: each leaf is no later than
// any deadline in its range, and each parent is the earlier of its children.
// When a bound passes, the owner looks through that one range and sets the
// bound to what it found. So everything fires on time, for a byte an item, and
// removing or postponing a deadline costs nothing. A timing wheel would take 8
// to 16 bytes an item, and two more cache misses whenever a deadline moved.
//
// The tree is an implicit binary heap. Its top levels share a block, which also lists those
// of the others, one to a level. It grows and shrinks a leaf at a time.
// Below a node that is Never, nothing is read, so
// nothing has to be initialised: no step is proportional to the table.
package deadline

import (
	"math"
	"math/bits"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/table"
)

// Never is the bound of a range without deadlines.
const Never clock.Time = math.MaxInt64

const (
	itemsPerLeaf = 16
	maxLevel     = table.HashBits - 2
	// topLevels are all that a table of up to 255 items has.
	topLevels = 5
)

// A Range is the hashes from From up to, but not including, To.
type Range struct{ From, To table.Hash }

// An Index holds no Go pointer. Its zero value is empty, and owns no memory.
type Index struct {
	word uint64 // the number of leaves above the Ref of the top block
}

// leaves returns how many there are. They are the nodes from leaves to 2*leaves-1.
func (x *Index) leaves() node { return node(x.word >> mem.RefBits) }
func (x *Index) top() mem.Ref { return mem.Ref(x.word & (1<<mem.RefBits - 1)) }

func (x *Index) set(leaves node, top mem.Ref) { x.word = uint64(leaves)<<mem.RefBits | uint64(top) }

// topWords returns the length of the top block of a tree with some levels.
func topWords(levels int) int { return 1<<min(levels, topLevels) + max(0, levels-topLevels) }

// block returns where the top block keeps the Ref of a level that is not in it.
func (x *Index) block(h *mem.Heap, level int) *mem.Ref {
	at := 1<<topLevels + level - topLevels
	return &mem.Words[mem.Ref](h, x.top(), at+1)[at]
}

// A node's number is a one bit followed by the top bits of its hashes. The root is 1.
type node uint32

func (n node) level() int { return bits.Len32(uint32(n)) - 1 }

func (n node) hashes() Range {
	span := table.End >> n.level()
	from := table.Hash(n) * span % table.End
	return Range{from, from + span}
}

func (x *Index) bound(h *mem.Heap, n node) *clock.Time {
	if n < 1<<topLevels {
		return &mem.Words[clock.Time](h, x.top(), int(n)+1)[n]
	}
	level := n.level()
	return &mem.Words[clock.Time](h, *x.block(h, level), 1<<level)[n-1<<level]
}

func (x *Index) leafOf(hash table.Hash) node {
	leaf := node(table.End|hash) >> (table.HashBits - x.leaves().level() - 1)
	if leaf >= 2*x.leaves() {
		return leaf / 2
	}
	return leaf
}

// Earliest returns a time that is no later than any deadline.
func (x *Index) Earliest(h *mem.Heap) clock.Time {
	if x.leaves() == 0 {
		return Never
	}
	return *x.bound(h, 1)
}

// Add notes a deadline for an item of a table that has the given number of items.
func (x *Index) Add(c *mem.Cache, hash table.Hash, at clock.Time, items int) {
	h := c.Heap()
	if x.Earliest(h) == Never {
		x.resize(c, leavesFor(items))
		*x.bound(h, 1) = Never
	}
	if at == Never {
		return
	}
	leaf := x.leafOf(hash)
	for below := leaf.level(); below >= 0; below-- {
		n := leaf >> below
		bound := x.bound(h, n)
		if *bound == Never && below > 0 {
			*x.bound(h, 2*n), *x.bound(h, 2*n+1) = Never, Never
		}
		*bound = min(*bound, at)
	}
}

// EarliestRange returns the range that has the Earliest bound, which must not be Never.
func (x *Index) EarliestRange(h *mem.Heap) Range {
	n := node(1)
	for n < x.leaves() {
		if n *= 2; *x.bound(h, n+1) < *x.bound(h, n) {
			n++
		}
	}
	return n.hashes()
}

// Set replaces the bound of the range that EarliestRange just returned.
func (x *Index) Set(h *mem.Heap, r Range, earliest clock.Time) {
	n := x.leafOf(r.From)
	*x.bound(h, n) = earliest
	x.propagate(h, n)
}

func (x *Index) propagate(h *mem.Heap, n node) {
	for ; n > 1; n /= 2 {
		*x.bound(h, n/2) = min(*x.bound(h, n), *x.bound(h, n^1))
	}
}

// NeedsFit reports whether the ranges are too wide or too narrow for the given number of items.
func (x *Index) NeedsFit(items int) bool {
	want := leavesFor(items)
	return x.leaves() != 0 && (x.leaves() < want || x.leaves() > 2*want)
}

// Fit takes one step towards the right ranges. To split one, it asks earliest for a bound on each half.
func (x *Index) Fit(c *mem.Cache, items int, earliest func(Range) clock.Time) {
	h, split := c.Heap(), x.leaves()
	if split > leavesFor(items) {
		x.resize(c, x.leaves()-1)
		return
	}
	x.resize(c, split+1)
	for below := split.level(); below >= 0; below-- {
		if *x.bound(h, split>>below) == Never {
			return
		}
	}
	for _, half := range []node{2 * split, 2*split + 1} {
		*x.bound(h, half) = max(*x.bound(h, split), earliest(half.hashes()))
	}
	x.propagate(h, 2*split)
}

// Bytes returns the memory that the index owns.
func (x *Index) Bytes() int {
	levels := levelsFor(x.leaves())
	if levels == 0 {
		return 0
	}
	size := mem.BlockSize(8 * topWords(levels))
	for level := topLevels; level < levels; level++ {
		size += mem.BlockSize(8 << level)
	}
	return size
}

// Relocate offers the index's blocks to an evacuation.
func (x *Index) Relocate(c *mem.Cache) {
	levels := levelsFor(x.leaves())
	if levels == 0 {
		return
	}
	x.set(x.leaves(), c.Relocate(x.top(), 8*topWords(levels)))
	for level := topLevels; level < levels; level++ {
		block := x.block(c.Heap(), level)
		*block = c.Relocate(*block, 8<<level)
	}
}

// Clear empties the index.
func (x *Index) Clear(c *mem.Cache) { x.resize(c, 0) }

func leavesFor(items int) node { return node(min(1+items/itemsPerLeaf, 1<<maxLevel)) }

func levelsFor(leaves node) int { return bits.Len32(uint32(max(1, 2*leaves) - 1)) }

// resize allocates and frees levels to suit a number of leaves.
func (x *Index) resize(c *mem.Cache, leaves node) {
	h, had, levels := c.Heap(), levelsFor(x.leaves()), levelsFor(leaves)
	if levels == had {
		x.set(leaves, x.top())
		return
	}
	var resized Index
	if levels > 0 {
		resized.set(leaves, c.Alloc(8*topWords(levels)))
	}
	for level := max(had, topLevels); level < levels; level++ {
		*resized.block(h, level) = c.Alloc(8 << level)
	}
	for level := max(levels, topLevels); level < had; level++ {
		c.Free(*x.block(h, level), 8<<level)
	}
	if kept := min(had, levels); kept > 0 {
		copy(h.Bytes(resized.top(), 8*topWords(kept)), h.Bytes(x.top(), 8*topWords(kept)))
	}
	if had > 0 {
		c.Free(x.top(), 8*topWords(had))
	}
	*x = resized
}
