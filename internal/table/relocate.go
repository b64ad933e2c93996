package table

import "github.com/sorrel-db/sorrel/internal/mem"

// Relocate offers the table's own blocks to an evacuation. The items are the owner's to offer.
func (t *Table) Relocate(c *mem.Cache) {
	h, dir := c.Heap(), t.directory()
	if dir == 0 {
		return
	}
	dir = directory(c.Relocate(dir.ref(), linkWords*8<<dir.depth()))<<depthBits | directory(dir.depth())
	t.root.Store(uint64(dir))
	for hash := Hash(0); hash < End; {
		seg, count := dir.locate(h, hash)
		if moved := c.Relocate(seg.ref(), seg.size()*slotSize); moved != seg.ref() {
			dir.link(h, hash, makeSegment(moved, seg.size(), seg.depth()), *count)
		}
		hash += seg.span()
	}
}
