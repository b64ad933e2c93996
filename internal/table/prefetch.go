package table

import "github.com/sorrel-db/sorrel/internal/mem"

// A Probe remembers where a look-ahead expects an item's slot.
type Probe struct {
	segment mem.Ref
	home    int32
	hash    Hash
}

// PrefetchSlot starts loading the slots that Find will read. Like
// [Probe.PrefetchItem], it may run while another goroutine changes the table.
func (t *Table) PrefetchSlot(h *mem.Heap, hash Hash) Probe {
	return t.directory().prefetchSlot(h, hash)
}

// PrefetchSlotAt is PrefetchSlot for the table that starts a block. Any Ref is harmless.
func PrefetchSlotAt(h *mem.Heap, block mem.Ref, hash Hash) Probe {
	if words := h.Peek(block, 0); words != nil {
		return directory(words[0]).prefetchSlot(h, hash)
	}
	return Probe{}
}

func (d directory) prefetchSlot(h *mem.Heap, hash Hash) Probe {
	words := h.Peek(d.ref(), d.index(hash)*linkWords)
	if words == nil {
		return Probe{}
	}
	seg := segment(words[0])
	home := seg.home(hash)
	h.Prefetch(seg.ref(), home*slotSize)
	return Probe{seg.ref(), int32(home), hash}
}

// PrefetchItem starts loading the item, if it seems to be there. Call it once the slots
// have had time to arrive. What it returns may be 0 or stale, and can only be peeked at.
func (p Probe) PrefetchItem(h *mem.Heap) mem.Ref {
	words := h.Peek(p.segment, int(p.home))
	if words == nil {
		return 0
	}
	before := countBefore(words, p.hash)
	if before == window {
		if words = h.Peek(p.segment, int(p.home)+window); words == nil {
			return 0
		}
		before = countBefore(words, p.hash)
	}
	if slot := Slot(words[before%window]); slot.Hash() == p.hash {
		h.Prefetch(slot.Ref(), 0)
		return slot.Ref()
	}
	return 0
}
