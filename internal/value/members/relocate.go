package members

import (
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/table"
	"github.com/sorrel-db/sorrel/internal/value"
)

// Relocate is a loop of the mover over the table's blocks. Each item is given to offer, which
// returns where it is now. That is [Item.Offer], unless the owner has Refs of its own to replace.
func (t *Table) Relocate(m *value.Mover, offer func(*Item, *value.Mover) mem.Ref) {
	var it Item
	m.Span(int(table.End), func(from int) int {
		m.Charge(value.ElementCost)
		return int(t.table.Relocate(m.Mem, table.Hash(from), func(slot table.Slot) (mem.Ref, bool) {
			it.Load(m.Heap, slot.Ref())
			ref := offer(&it, m)
			return ref, m.IsSpent()
		}))
	})
}

// WillMove reports whether Offer is going to move the item.
func (it *Item) WillMove(m *value.Mover) bool { return m.Heap.ShouldMove(it.Ref, len(it.b)) }

// Offer returns where the item is now. The view is then no longer valid.
func (it *Item) Offer(m *value.Mover) mem.Ref { return m.Offer(it.Ref, len(it.b)) }
