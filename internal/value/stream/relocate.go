package stream

import (
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/value"
)

// maxReferrers is the most pending entries or receipts that a consumer or a producer may have
// and still move, since all must learn of it in one step. One that stays is a small block among many.
const maxReferrers = 128

// A relocation is a step of a mover through a stream.
type relocation struct {
	s Stream
	*value.Mover
}

func relocate(c *value.Cell, m *value.Mover) {
	c.Root = m.Offer(c.Root, mem.SizeOf[root]())
	s := Open(c)
	rl := relocation{s, m}
	m.InTurn(
		func() { rl.tree(&s.root.pages, rl.page) },
		func() { rl.tree(&s.root.groups.tree, rl.group) },
		func() { rl.tree(&s.root.memory.producers.tree, rl.producer) },
		func() { rl.tree(&s.root.memory.byAge, nil) },
	)
}

// tree offers a tree's nodes, and has visit, if there is one, offer what each record owns.
func (rl relocation) tree(t *tree, visit func(record)) {
	if t.root != 0 {
		t.root, _ = rl.node(t, t.root, t.height, visit)
	}
}

func (rl relocation) node(t *tree, ref mem.Ref, level uint8, visit func(record)) (mem.Ref, node) {
	_, words := t.shape(level)
	ref = rl.Offer(ref, words*wordSize)
	n := t.node(rl.s, ref, level)
	switch {
	case level > 0:
		rl.Each(n.len(), func(i int) {
			// The child's least key changes too, if it names a block that has moved.
			moved, child := rl.node(t, n.at(i).link(), level-1, visit)
			child.describe(n.at(i), moved)
		})
	case visit != nil:
		rl.Each(n.len(), func(i int) { visit(n.at(i)) })
	}
	return ref, n
}

func (rl relocation) page(r record) { r.setLink(rl.Offer(r.link(), len(rl.s.page(r).block))) }

// offerNamed offers the block of a record of names, and reports whether it moved.
func (rl relocation) offerNamed(r record) bool {
	old := named(r)
	r[1] = uint64(rl.Offer(old, mem.At[label](rl.Heap, old).blockSize()))
	return named(r) != old
}

func (rl relocation) group(r record) {
	rl.offerNamed(r)
	g := stateOf[group](rl.s, named(r))
	rl.InTurn(
		func() { rl.tree(&g.pending, nil) },
		func() { rl.tree(&g.queue, nil) },
		func() { rl.tree(&g.consumers.tree, func(r record) { rl.consumer(g, r) }) },
	)
}

func (rl relocation) consumer(g *group, r record) {
	s := rl.s
	pending := func() *tree { return &stateOf[consumer](s, named(r)).pending }
	if pending().len <= maxReferrers && rl.offerNamed(r) {
		pending().each(s, func(entry record) {
			rl.Charge(pendingCost)
			g.pending.get(s, key{id: entry.id()})[ownerWord] = uint64(named(r))
		})
	}
	rl.tree(pending(), nil)
}

func (rl relocation) producer(r record) {
	s := rl.s
	moved := stateOf[producer](s, named(r)).receipts.len() <= maxReferrers && rl.offerNamed(r)
	p := stateOf[producer](s, named(r))
	if moved {
		p.receipts.each(s, func(_ mem.Ref, its *receipt) {
			rl.Charge(pendingCost)
			its.producer = named(r)
		})
	}
	rl.InTurn(
		func() { rl.tree(&p.arrivals, nil) },
		func() { rl.tree(&p.receipts.tree, func(r record) { rl.receipt(p, r) }) },
	)
}

func (rl relocation) receipt(p *producer, r record) {
	if s := rl.s; rl.offerNamed(r) {
		rl.Charge(2 * pendingCost)
		moved := stateOf[receipt](s, named(r))
		p.arrivals.get(s, moved.arrivalKey()).setLink(named(r))
		s.root.memory.byAge.get(s, moved.ageKey()).setLink(named(r))
	}
}
