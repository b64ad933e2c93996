package set

import (
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/members"
)

func relocate(c *value.Cell, m *value.Mover) {
	c.Root = m.Offer(c.Root, mem.SizeOf[members.Table]())
	Of(c).table().Relocate(m, (*members.Item).Offer)
}
