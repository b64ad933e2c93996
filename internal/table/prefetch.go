package table

import "github.com/sorrel-db/sorrel/internal/mem"

// A Probe remembers where a look-ahead expects an item's slot. It may be used
// while another goroutine changes the table, and then leads nowhere, harmlessly.
type Probe struct {
	slots mem.Spot
	hash  Hash
}

// Probe finds the slots that Find will read, without loading them.
func (t *Table) Probe(h *mem.Heap, hash Hash) Probe { return t.directory().probe(h, hash) }

// PrefetchSlot returns a Probe whose slots have started loading.
func (t *Table) PrefetchSlot(h *mem.Heap, hash Hash) Probe {
	p := t.Probe(h, hash)
	p.slots.Prefetch(0)
	return p
}

// ProbeAt is Probe for the table that starts a block. Any Ref is harmless.
func ProbeAt(h *mem.Heap, block mem.Ref, hash Hash) Probe {
	if root := h.Spot(block, 0); root != 0 {
		return directory(root.Words()[0]).probe(h, hash)
	}
	return Probe{}
}

func (d directory) probe(h *mem.Heap, hash Hash) Probe {
	seg := segment(d)
	if d.depth() > 0 {
		link := h.Spot(d.ref(), d.index(hash)*linkWords*8)
		if link == 0 {
			return Probe{}
		}
		seg = segment(link.Words()[0])
	} else if d == 0 {
		return Probe{}
	}
	return Probe{h.Spot(seg.ref(), seg.home(hash)*slotSize), hash}
}

// Slots returns what must be loaded before Item is quick.
func (p Probe) Slots() mem.Spot { return p.slots }

// Item returns the first item with the hash, or 0 if there is none, and whether
// it could tell. Call it once the slots have had time to arrive.
func (p Probe) Item() (mem.Ref, bool) {
	if p.slots == 0 {
		return 0, false
	}
	words := p.slots.Words()
	at := countBefore((*[window]uint64)(words[:]), p.hash)
	if at == window-1 {
		at += countBefore((*[window]uint64)(words[window-1:]), p.hash)
	}
	if slot := Slot(words[at%uint(len(words))]); slot.Hash() == p.hash {
		return slot.Ref(), true
	}
	return 0, at < 2*(window-1)
}

// PrefetchItem starts loading the Item.
func (p Probe) PrefetchItem(h *mem.Heap) {
	if ref, _ := p.Item(); ref != 0 {
		h.Prefetch(ref, 0)
	}
}
