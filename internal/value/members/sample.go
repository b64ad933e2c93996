package members

import (
	"slices"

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
	var batch [16]table.Slot
	waiting := 0
	flush := func() {
		var it Item
		for _, slot := range batch[:waiting] {
			it.Load(env.Heap, slot.Ref())
			it.Hash = slot.Hash()
			visit(it)
		}
		waiting = 0
	}
	t.pickSlots(env, s, func(slot table.Slot) {
		env.Heap.Prefetch(slot.Ref(), 0)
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
	if !s.Repeats && wanted > 1 && wanted >= t.Len()/denseShare {
		selection := value.Selection{Wanted: wanted, Left: t.Len()}
		for slot := range t.table.From(env.Heap, 0) {
			if selection.Takes() {
				pick(slot)
			}
		}
		return
	}
	var picked refSet
	for wanted > 0 {
		if slot := t.table.Random(env.Heap); s.Repeats || picked.add(slot.Ref()) {
			pick(slot)
			wanted--
		}
	}
}

// A refSet allocates nothing while it is small.
type refSet struct {
	first [32]mem.Ref
	n     int
	rest  map[mem.Ref]struct{}
}

// add reports whether ref is new.
func (s *refSet) add(ref mem.Ref) bool {
	if _, found := s.rest[ref]; found || slices.Contains(s.first[:s.n], ref) {
		return false
	}
	switch {
	case s.n < len(s.first):
		s.first[s.n] = ref
		s.n++
	case s.rest == nil:
		s.rest = map[mem.Ref]struct{}{ref: {}}
	default:
		s.rest[ref] = struct{}{}
	}
	return true
}
