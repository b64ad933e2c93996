package table

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sorrel-db/sorrel/internal/mem"
)

func TestProgressSavesEachItemOnce(t *testing.T) {
	heap := mem.NewHeap()
	cache := heap.NewCache()
	t.Cleanup(func() {
		cache.Drain()
		require.NoError(t, heap.Close())
	})
	rapid.Check(t, func(t *rapid.T) {
		var table Table
		defer table.Clear(cache)
		hashOf := func(i int) Hash { return Hash(uint32(i)*0x9E3779B1) % End }
		count := rapid.IntRange(0, 1500).Draw(t, "count")
		for i := range count {
			table.Insert(cache, hashOf(i), mem.Ref(i+1))
		}

		p, saved, added := NewProgress(&table, rapid.IntRange(1, 8).Draw(t, "perRange")), map[mem.Ref]bool{}, count
		save := func(slot Slot) {
			if saved[slot.Ref()] || int(slot.Ref()) > count {
				t.Fatalf("item %d is new, or saved already", slot.Ref())
			}
			saved[slot.Ref()] = true
		}
		for p.Walked < End {
			for range rapid.IntRange(0, 20).Draw(t, "writes") {
				if from, to, unsaved := p.Claim(hashOf(added)); unsaved {
					for slot := range table.Walk(heap, from, to) {
						save(slot)
					}
				}
				table.Insert(cache, hashOf(added), mem.Ref(added+1))
				added++
			}
			limit := len(saved) + rapid.IntRange(1, 600).Draw(t, "step")
			p.Walked = p.Step(heap, &table, p.Walked, func(slot Slot) bool {
				save(slot)
				return len(saved) >= limit
			})
		}
		require.Len(t, saved, count)
	})
}
