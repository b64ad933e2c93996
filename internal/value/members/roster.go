package members

import (
	"bytes"

	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/table"
	"github.com/sorrel-db/sorrel/internal/value"
)

const (
	slotSize = 8
	// slotCost is what passing a slot costs without visiting its item, in bytes copied.
	slotCost = 16
	// lead is how many items ahead of their use a roster starts loading them.
	lead = 16
)

// A Roster lists members of any tables in hash order, and is valid until one of them
// changes. Combining rosters and tables reads slots in sequence and hashes nothing.
// It visits only the items whose hashes meet. A Roster must be freed.
type Roster struct {
	slots []table.Slot // its capacity is that of the block
	block mem.Ref
}

func newRoster(env *value.Env, capacity int) Roster {
	if capacity == 0 {
		return Roster{}
	}
	env.Spend(capacity * slotCost)
	block := env.Mem.Alloc(capacity * slotSize)
	return Roster{mem.Words[table.Slot](env.Heap, block, capacity)[:0:capacity], block}
}

// Roster lists all of the table's members.
func (t *Table) Roster(env *value.Env) Roster {
	r := newRoster(env, t.Len())
	r.slots = t.table.AppendSlots(env.Heap, r.slots)
	return r
}

// Len returns the number of members.
func (r *Roster) Len() int { return len(r.slots) }

// Free empties the roster.
func (r *Roster) Free(env *value.Env) {
	if r.block != 0 {
		env.Mem.Free(r.block, cap(r.slots)*slotSize)
	}
	*r = Roster{}
}

// Keep drops all but the members that a table has, if present is set, or else those that it lacks.
func (r *Roster) Keep(env *value.Env, t *Table, present bool) {
	env.Spend(r.Len() * value.ElementCost)
	h, kept := env.Heap, r.slots[:0]
	for rest := r.slots; len(rest) > 0; {
		var rivals [2 * lead][]table.Slot
		batch := rest[:min(len(rest), len(rivals))]
		rest = rest[len(batch):]
		for i, slot := range batch {
			if rivals[i] = t.table.Find(h, slot.Hash()); len(rivals[i]) > 0 {
				h.Prefetch(slot.Ref(), 0)
				h.Prefetch(rivals[i][0].Ref(), 0)
			}
		}
		for i, slot := range batch {
			if isAmong(env, slot, rivals[i]) == present {
				kept = append(kept, slot)
			}
		}
	}
	r.slots = kept
}

// longCompare is the length of a name from which comparing it costs more than reaching it.
const longCompare = 4 * value.ElementCost

func isAmong(env *value.Env, slot table.Slot, rivals []table.Slot) bool {
	for _, rival := range rivals {
		name := Name(env.Heap, slot.Ref())
		if len(name) > longCompare {
			env.Spend(len(name))
		}
		if bytes.Equal(name, Name(env.Heap, rival.Ref())) {
			return true
		}
	}
	return false
}

// Union lists the members of one or more tables, each name once.
func Union(env *value.Env, tables []*Table) Roster {
	if len(tables) == 1 {
		return tables[0].Roster(env)
	}
	low, high := Union(env, tables[:len(tables)/2]), Union(env, tables[len(tables)/2:])
	if high.Len() == 0 {
		return low
	}
	defer low.Free(env)
	defer high.Free(env)
	merged := newRoster(env, low.Len()+high.Len())
	merged.slots = merge(merged.slots, low.slots, high.slots)
	merged.dropRepeats(env)
	return merged
}

func merge(dst, a, b []table.Slot) []table.Slot {
	i, j := 0, 0
	for i < len(a) && j < len(b) {
		// Written so that the choice, which is a coin toss, compiles to no branch.
		step := 0
		if a[i] < b[j] {
			step = 1
		}
		dst = append(dst, min(a[i], b[j]))
		i, j = i+step, j+1-step
	}
	return append(append(dst, a[i:]...), b[j:]...)
}

func (r *Roster) dropRepeats(env *value.Env) {
	env.Spend(r.Len() * value.ElementCost)
	slots, kept, run := r.slots, 0, 0 // from run on, those kept have the current hash
	for i, slot := range slots {
		if next := i + 2*lead; next < len(slots) && slots[next].Hash() == slots[next-1].Hash() {
			env.Heap.Prefetch(slots[next-1].Ref(), 0)
			env.Heap.Prefetch(slots[next].Ref(), 0)
		}
		if slots[run].Hash() != slot.Hash() {
			run = kept
		}
		if !isAmong(env, slot, slots[run:kept]) {
			slots[kept] = slot
			kept++
		}
	}
	r.slots = slots[:kept]
}

// load makes it a view of the member with an index, and starts loading a later one.
func (r *Roster) load(h *mem.Heap, index int, it *Item) {
	h.Prefetch(r.slots[min(index+lead, len(r.slots)-1)].Ref(), 0)
	it.Load(h, r.slots[index].Ref())
}

// Names yields the members' names, and charges for the work.
func (r *Roster) Names(env *value.Env, yield func(name []byte) bool) {
	env.Spend(r.Len() * value.ElementCost)
	var it Item
	for i := range r.slots {
		if r.load(env.Heap, i, &it); !yield(it.Name()) {
			return
		}
	}
}

// CopyTo fills an empty table with copies of the members, which the roster then lists.
func (r *Roster) CopyTo(env *value.Env, dst *Table) {
	var it Item
	for i, slot := range r.slots {
		r.load(env.Heap, i, &it)
		env.Spend(value.ElementCost + len(it.b))
		r.slots[i] = slot.WithRef(it.duplicate(env))
		dst.bytes += mem.BlockSize(len(it.b))
	}
	dst.table.Build(env.Mem, r.slots)
}

// Names yields the members' names in hash order. It charges as it goes, so a caller may stop early.
func (t *Table) Names(env *value.Env, yield func(name []byte) bool) {
	var it Item
	unpaid := 0
	for slot := range t.table.Walk(env.Heap, 0, table.End) {
		it.Load(env.Heap, slot.Ref())
		if unpaid += value.ElementCost + len(it.b); unpaid > mem.PageSize {
			env.Spend(unpaid)
			unpaid = 0
		}
		if !yield(it.Name()) {
			return
		}
	}
	env.Spend(unpaid)
}
