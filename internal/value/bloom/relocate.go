package bloom

import (
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/value"
)

// relocate needs no loop, since only the last page can be short enough to share a slab.
func relocate(c *value.Cell, m *value.Mover) {
	c.Root = m.Offer(c.Root, mem.SizeOf[root]())
	r := rootOf(c)
	r.header = m.Offer(r.header, r.headerSize)
	r.directory = m.Offer(r.directory, refSize*pagesFor(r.size))
	bits := Open(c).bits
	if last := len(bits.pages) - 1; bits.pages[last] != 0 {
		bits.pages[last] = m.Offer(bits.pages[last], bits.pageLength(last))
	}
}
