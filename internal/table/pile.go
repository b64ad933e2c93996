package table

import (
	"math/bits"

	"github.com/sorrel-db/sorrel/internal/mem"
)

// A Pile gathers items in any order, to be sorted for [Table.Build]. That takes
// a few passes in all, where inserting them would copy each at every growth.
// Its zero value is empty, and it must be freed.
type Pile struct {
	slots []Slot // its capacity is that of the block
	block mem.Ref
}

func newPile(c *mem.Cache, capacity int) Pile {
	block := c.Alloc(capacity * slotSize)
	return Pile{mem.Words[Slot](c.Heap(), block, capacity)[:0], block}
}

// Slots returns the items.
func (p *Pile) Slots() []Slot { return p.slots }

// Add adds an item.
func (p *Pile) Add(c *mem.Cache, hash Hash, ref mem.Ref) {
	if len(p.slots) == cap(p.slots) {
		p.grow(c, 1)
	}
	p.slots = append(p.slots, makeSlot(hash, ref))
}

func (p *Pile) grow(c *mem.Cache, more int) {
	grown := newPile(c, max(minSlots, len(p.slots)+more, 2*len(p.slots)))
	grown.slots = append(grown.slots, p.slots...)
	p.Free(c)
	*p = grown
}

// Reserve makes room for so many more items.
func (p *Pile) Reserve(c *mem.Cache, more int) {
	if len(p.slots)+more > cap(p.slots) {
		p.grow(c, more)
	}
}

// Copy adds all of a table's items.
func (p *Pile) Copy(c *mem.Cache, t *Table) {
	p.Reserve(c, t.len)
	p.slots = t.AppendSlots(c.Heap(), p.slots)
}

// Take moves all of a table's items to the pile.
func (p *Pile) Take(c *mem.Cache, t *Table) {
	p.Copy(c, t)
	t.Clear(c)
}

// Free empties the pile. The items are the owner's to free.
func (p *Pile) Free(c *mem.Cache) {
	if p.block != 0 {
		c.Free(p.block, cap(p.slots)*slotSize)
	}
	*p = Pile{}
}

// Sort moves the items of some piles to a new one, in hash order.
func Sort(c *mem.Cache, piles ...*Pile) Pile {
	total := 0
	for _, p := range piles {
		total += len(p.slots)
	}
	if total == 0 {
		return Pile{}
	}
	// Hashes are even, so dealing by their top bits leaves each item a step or two from its place.
	bucketBits := min(bits.Len(uint(total/2)), HashBits)
	shift, counters := 64-bucketBits, c.Alloc(slotSize<<bucketBits)
	defer c.Free(counters, slotSize<<bucketBits)
	next := mem.Words[int64](c.Heap(), counters, 1<<bucketBits)
	clear(next)
	for _, p := range piles {
		for _, slot := range p.slots {
			next[slot>>shift]++
		}
	}
	start := int64(0)
	for i, count := range next {
		next[i], start = start, start+count
	}
	sorted := newPile(c, total)
	sorted.slots = sorted.slots[:total]
	for _, p := range piles {
		for _, slot := range p.slots {
			sorted.slots[next[slot>>shift]] = slot
			next[slot>>shift]++
		}
		p.Free(c)
	}
	insertionSort(sorted.slots)
	return sorted
}

func insertionSort(slots []Slot) {
	for i, slot := range slots {
		for ; i > 0 && slots[i-1].Hash() > slot.Hash(); i-- {
			slots[i] = slots[i-1]
		}
		slots[i] = slot
	}
}

// Repeat returns an item of a sorted pile that is the same as another, or 0.
func (p *Pile) Repeat(same func(a, b mem.Ref) bool) mem.Ref {
	for i, slot := range p.slots {
		for ; i > 0 && p.slots[i-1].Hash() == slot.Hash(); i-- {
			if same(p.slots[i-1].Ref(), slot.Ref()) {
				return slot.Ref()
			}
		}
	}
	return 0
}
