package list

import (
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/value"
)

func relocate(c *value.Cell, m *value.Mover) {
	c.Root = m.Offer(c.Root, mem.SizeOf[root]())
	l := Of(c)
	l.relocateBelow(m, &l.root().top)
}

func (l List) relocateBelow(m *value.Mover, n *node) {
	n.ref = m.Offer(n.ref, int(n.size))
	m.Each(int(n.children), func(i int) { l.relocateBelow(m, &l.children(n)[i]) })
}
