package table

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/mem"
)

// WithRef returns the slot of another item with the same hash.
func (s Slot) WithRef(ref mem.Ref) Slot { return makeSlot(s.Hash(), ref) }

// AppendSlots appends all the items in hash order.
func (t *Table) AppendSlots(h *mem.Heap, dst []Slot) []Slot {
	n := len(dst)
	dst = slices.Grow(dst, t.len)[:n+t.len]
	for hash := Hash(0); n < len(dst); {
		seg := t.directory().segmentOf(h, hash)
		hash += seg.span()
		// A gap is written and then overwritten, which costs less than a branch would.
		for _, slot := range seg.slots(h) {
			dst[n] = slot
			if n += int((slot | -slot) >> 63); n == len(dst) {
				break
			}
		}
	}
	return dst
}

// Build fills an empty table with items that are in hash order. Inserting
// them in that order would crowd one end of each segment, and regrow it often.
func (t *Table) Build(c *mem.Cache, items []Slot) {
	if len(items) == 0 {
		return
	}
	var depth uint
	for depth < maxDepth && sizeFor(int64(len(items)>>depth)) > splitSlots*3/4 {
		depth++
	}
	t.len = len(items)
	dir := newDirectory(c, depth)
	for hash, span := Hash(0), End>>depth; hash < End; hash += span {
		n, _ := slices.BinarySearchFunc(items, hash+span, func(s Slot, end Hash) int { return int(s.Hash()) - int(end) })
		dir = dir.with(c.Heap(), hash, build(c, sizeFor(int64(n)), depth, items[:n]), int64(n))
		items = items[n:]
	}
	t.root.Store(uint64(dir))
}
