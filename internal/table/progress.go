package table

import (
	"math/bits"

	"github.com/sorrel-db/sorrel/internal/mem"
)

const (
	// burst is how many items a walk starts to load at once, and headSize how much of each.
	burst, headSize = 32, 64
	// The rest of an item, up to maxReach, starts to load so many items before its turn.
	lead, maxReach = 4, 1 << 10
)

// Progress is which of a table's items have been saved, while the table goes on changing. It divides the
// hashes into ranges. A walker takes them in order, and a writer claims one out of turn before it changes it.
// So a range that is still unsaved holds just what it held at the start, whatever became of the layout.
type Progress struct {
	// Walked is the hash below which the walker has saved everything.
	Walked Hash
	// Reach is a guess at the size of the items to come, so that Step can load them whole. It may change at any time.
	Reach int

	shift   uint     // from a hash to its range
	claimed []uint64 // a bit for each range; nil until one is claimed
}

// NewProgress returns ranges that have up to perRange of a table's items on average.
func NewProgress(t *Table, perRange int) Progress {
	return Progress{shift: uint(max(0, HashBits-bits.Len(uint(t.len/perRange))))}
}

// Claim returns the range of a hash and true, if that was unsaved. The caller must then save it.
func (p *Progress) Claim(hash Hash) (from, to Hash, ok bool) {
	i := hash >> p.shift
	if hash < p.Walked || p.word(i/64)>>(i%64)&1 != 0 {
		return 0, 0, false
	}
	if p.claimed == nil {
		p.claimed = make([]uint64, (End>>p.shift+63)/64)
	}
	p.claimed[i/64] |= 1 << (i % 64)
	return i << p.shift, (i + 1) << p.shift, true
}

func (p *Progress) word(i Hash) uint64 {
	if p.claimed == nil {
		return 0
	}
	return p.claimed[i]
}

// Step visits the items in up to 64 unclaimed ranges from a hash on, and returns where to go on, or End.
// Once visit has reported that it has had enough, Step only finishes that range.
func (p *Progress) Step(h *mem.Heap, t *Table, from Hash, visit func(Slot) (enough bool)) Hash {
	var room [640]Slot
	slots, next := p.unclaimed(h, t, from, room[:0])
	enough := false
	for i, slot := range slots {
		// Items lie all over memory. Loads that start together share the wait for their page tables.
		if i%burst == 0 {
			for _, ahead := range slots[min(2*i, i+burst, len(slots)):min(i+2*burst, len(slots))] {
				h.Prefetch(ahead.Ref(), 0)
			}
		}
		if p.Reach > headSize && i+lead < len(slots) {
			h.Spot(slots[i+lead].Ref(), 0).PrefetchRange(headSize, min(p.Reach, maxReach))
		}
		if enough && slot.Hash()>>p.shift != slots[i-1].Hash()>>p.shift {
			return slot.Hash() >> p.shift << p.shift
		}
		enough = visit(slot) || enough
	}
	return next
}

// unclaimed appends the items of the ranges from a hash up to the end of its word of the bitmap, which it returns too.
func (p *Progress) unclaimed(h *mem.Heap, t *Table, from Hash, slots []Slot) ([]Slot, Hash) {
	i := from >> p.shift
	claimed, end := p.word(i/64), min(i/64*64+64, End>>p.shift)
	for i < end {
		i = min(end, i+Hash(bits.TrailingZeros64(^(claimed>>(i%64)))))
		start := i << p.shift
		i = min(end, i+Hash(bits.TrailingZeros64(claimed>>(i%64))))
		for slot := range t.From(h, start) {
			if slot.Hash() >= i<<p.shift {
				break
			}
			slots = append(slots, slot)
		}
	}
	return slots, end << p.shift
}
