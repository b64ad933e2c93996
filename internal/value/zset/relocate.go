package zset

import (
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/members"
)

// searchWork is about what it costs to find an item in a tree that is in no cache.
const searchWork = 16 * value.ElementCost

func relocate(c *value.Cell, m *value.Mover) {
	c.Root = m.Offer(c.Root, mem.SizeOf[root]())
	l := Of(c).large()
	m.InTurn(
		func() { l.relocateBelow(m, &l.top, l.height) },
		func() { l.members.Relocate(m, l.offerItem) },
	)
}

func (l large) relocateBelow(m *value.Mover, to *link, height int) {
	if height == 0 {
		to.node = m.Offer(to.node, leafSize(to.count))
		return
	}
	to.node = m.Offer(to.node, mem.SizeOf[branch]())
	b := l.branch(to)
	m.Each(b.n, func(i int) { l.relocateBelow(m, &b.links[i], height-1) })
}

// offerItem keeps the tree in step with an item: its leaf, and the links that it is the first of.
func (l large) offerItem(it *members.Item, m *value.Mover) mem.Ref {
	if !it.WillMove(m) {
		return it.Offer(m)
	}
	m.Charge(searchWork + len(it.Name()))
	rank, k := l.rankOf(it), key{score: itemScore(it.Value())}
	k.item = it.Offer(m)
	for to, height := &l.top, l.height; ; height-- {
		if rank == 0 {
			to.first = k
		}
		if height == 0 {
			l.leaf(to).set(rank, k)
			return k.item
		}
		b := l.branch(to)
		i, within := b.locate(rank, to.count)
		to, rank = &b.links[i], within
	}
}
