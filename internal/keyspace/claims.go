package keyspace

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/table"
)

// claims are the pins that an open-ended job has added. Each shard guards its own.
// A sort may claim millions, so they are kept off the Go heap, and must be freed.
type claims struct {
	cache   *mem.Cache // the job's own
	byShard [numShards]table.Table
	all     bool
	instant clock.Time // the job's reading of the clock
}

// claimOf is what a table lists under a position's hash. It names no block.
func claimOf(p position) mem.Ref { return mem.Ref(1 + p.bay()) }

func (c *claims) add(p position) { c.byShard[p.shard()].Insert(c.cache, p.hash(), claimOf(p)) }

func (c *claims) has(p position) bool {
	rivals := c.byShard[p.shard()].Find(c.cache.Heap(), p.hash())
	return c.all || slices.ContainsFunc(rivals, func(s table.Slot) bool { return s.Ref() == claimOf(p) })
}

// free comes once no shard lists the job.
func (c *claims) free() {
	for i := range c.byShard {
		c.byShard[i].Clear(c.cache)
	}
}
