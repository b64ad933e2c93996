package table

import "github.com/sorrel-db/sorrel/internal/mem"

// Relocate offers to an evacuation the directory and the segment of a hash. It has move offer
// that segment's items from the hash on, until move has had enough, and returns the hash
// to go on from, or End. Move returns where its item is now, and must leave the table alone.
func (t *Table) Relocate(c *mem.Cache, from Hash, move func(Slot) (ref mem.Ref, enough bool)) Hash {
	h, dir := c.Heap(), t.directory()
	if dir == 0 {
		return End
	}
	if dir.depth() > 0 {
		t.root.Store(uint64(c.Relocate(dir.ref(), dir.bytes()))<<depthBits | uint64(dir.depth()))
	}
	seg, count := t.locate(h, from)
	if moved := c.Relocate(seg.ref(), seg.size()*slotSize); moved != seg.ref() {
		seg = makeSegment(moved, seg.size(), seg.depth())
		t.link(h, from, seg, count)
	}

	slots, enough := seg.slots(h), false
	slots = slots[seek(slots, seg.home(from), from):]
	for i, slot := range slots {
		h.Prefetch(slots[min(i+2*window, len(slots)-1)].Ref(), 0)
		if slot == 0 {
			continue
		}
		if enough && slot.Hash() > from {
			return slot.Hash()
		}
		var ref mem.Ref
		ref, enough = move(slot)
		slots[i], from = slot.WithRef(ref), slot.Hash()
	}
	return seg.start(from) + seg.span()
}
