package hash

import (
	"github.com/sorrel-db/sorrel/internal/deadline"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/members"
)

func relocate(c *value.Cell, m *value.Mover) {
	c.Root = m.Offer(c.Root, mem.SizeOf[root]())
	l := In(c).large()
	if l.deadlines != 0 {
		l.deadlines = m.Offer(l.deadlines, mem.SizeOf[deadline.Index]())
		l.index().Relocate(c.Mem)
	}
	l.fields.Relocate(m, (*members.Item).Offer)
}
