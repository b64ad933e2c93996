package members

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/table"
	"github.com/sorrel-db/sorrel/internal/value"
)

// group is how many members are loaded at once.
const group = 32

// LookAhead comes before a command uses names[i], one of several that are a step apart, in a cell whose root,
// if it has one, starts with a Table. A group at a time, it charges a cost for each and starts loading their members.
func LookAhead(c *value.Cell, names [][]byte, i, step, cost int) {
	if len(names) > step && i%(group*step) == 0 {
		loadGroup(c, names[i:], step, cost)
	}
}

func loadGroup(c *value.Cell, names [][]byte, step, cost int) {
	c.Spend(min(group, len(names)/step) * cost)
	if c.Root != 0 {
		mem.At[Table](c.Heap, c.Root).Prefetch(c.Env, names, step)
	}
}

// Prefetch starts loading every step-th of the first few names.
func (t *Table) Prefetch(env *value.Env, names [][]byte, step int) {
	var probes [group]table.Probe
	n := 0
	for ; n < len(probes) && n*step < len(names); n++ {
		probes[n] = t.table.PrefetchSlot(env.Heap, value.HashOf(env.Seed, names[n*step]))
	}
	for _, probe := range probes[:n] {
		probe.PrefetchItem(env.Heap)
	}
}

// RemoveBlocks takes out the members in some blocks, and charges for their names. Their slots load together.
func (t *Table) RemoveBlocks(env *value.Env, refs []mem.Ref) {
	var (
		volley mem.Volley
		hashes [group]table.Hash
		sizes  [group]int
		it     Item
	)
	for batch := range slices.Chunk(refs, group) {
		for i, ref := range batch {
			it.Load(env.Heap, ref)
			env.Spend(len(it.b))
			hashes[i], sizes[i] = value.HashOf(env.Seed, it.Name()), len(it.b)
			volley.Add(t.table.Probe(env.Heap, hashes[i]).Slots())
		}
		volley.Fire()
		for i, ref := range batch {
			t.remove(env, hashes[i], ref, sizes[i])
		}
	}
}
