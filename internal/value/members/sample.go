package members

import (
	"math/bits"

	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/table"
	"github.com/sorrel-db/sorrel/internal/value"
)

const (
	// From one member in denseShare up, a pass over the slots is cheaper than remembering the picks.
	denseShare = 16
	// pickCost is what a random pick costs, in bytes copied: it misses the cache twice.
	pickCost = 4 * value.ElementCost
)

// Sample visits s.Size(t.Len()) members, picked at random. The table must not change meanwhile.
func (t *Table) Sample(env *value.Env, s value.Sample, visit func(Item)) {
	// Picks wait in a batch while their items load.
	var volley mem.Volley
	var batch [mem.VolleySize]table.Slot
	waiting := 0
	flush := func() {
		volley.Fire()
		var it Item
		for _, slot := range batch[:waiting] {
			it.Load(env.Heap, slot.Ref())
			it.Hash = slot.Hash()
			visit(it)
		}
		waiting = 0
	}
	t.pickSlots(env, s, func(slot table.Slot) {
		volley.Add(env.Heap.Spot(slot.Ref(), 0))
		batch[waiting] = slot
		if waiting++; waiting == len(batch) {
			flush()
		}
	})
	flush()
}

func (t *Table) pickSlots(env *value.Env, s value.Sample, pick func(table.Slot)) {
	wanted := s.Size(t.Len())
	env.Spend(wanted * pickCost)
	var picked slotSet
	switch {
	case s.Repeats || wanted <= 1:
	case wanted >= t.Len()/denseShare:
		selection := value.Selection{Wanted: wanted, Left: t.Len()}
		for slot := range t.table.From(env.Heap, 0) {
			if selection.Takes() {
				pick(slot)
			}
		}
		return
	default:
		size := 1 << bits.Len(uint(2*wanted))
		block := env.Mem.Alloc(size * slotSize)
		defer env.Mem.Free(block, size*slotSize)
		picked = mem.Words[table.Slot](env.Heap, block, size)
		clear(picked)
	}
	var room [mem.VolleySize]table.Slot
	for wanted > 0 {
		for _, slot := range t.table.Draw(env.Heap, room[:min(wanted, len(room))]) {
			if picked == nil || picked.add(slot) {
				pick(slot)
				wanted--
			}
		}
	}
}

// A slotSet is probed in line from a slot's hash. Its length is a power of two, and it is never full.
type slotSet []table.Slot

// add reports whether a slot is new.
func (s slotSet) add(slot table.Slot) bool {
	for i := int(slot.Hash()); ; i++ {
		switch at := &s[i&(len(s)-1)]; *at {
		case 0:
			*at = slot
			return true
		case slot:
			return false
		}
	}
}
