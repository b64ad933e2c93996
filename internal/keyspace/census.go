package keyspace

import (
	"math/rand/v2"
	"slices"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/table"
)

// Hashes spread keys evenly over the shards, but slots need not: one may hold nearly all.
// So by slot, whoever wants keys at random draws a shard, and then a part, by their sizes.

// A census is the running total of the shards' weights, as they lately were.
type census struct {
	upTo   []int
	uses   int // that are left before it is taken again
	second clock.Time
}

func (c *census) take(tx *Tx, weigh func(shard int) int) {
	c.upTo = c.upTo[:0]
	total := 0
	for shard := range numShards {
		tx.visit(shard)
		total += weigh(shard)
		tx.depart()
		c.upTo = append(c.upTo, total)
	}
}

func (c *census) draw() (shard int, found bool) {
	total := c.upTo[numShards-1]
	if total == 0 {
		return 0, false
	}
	shard, _ = slices.BinarySearch(c.upTo, 1+rand.IntN(total))
	return shard, true
}

// drawPart returns the index of the part that a random key of the database is in, or of any if there is none.
func (tx *Tx) drawPart() int {
	if tx.Open {
		tx.claimEverything()
	}
	d := tx.ks.dbs[tx.DB].Load()
	if d == nil {
		return 0
	}
	c := census{upTo: tx.evictor.census.upTo}
	c.take(tx, func(shard int) int { return d.racks[shard].keys })
	tx.evictor.census = c // for its room
	shard, _ := c.draw()
	tx.visit(shard)
	defer tx.depart()
	skip := rand.IntN(max(1, d.racks[shard].keys))
	for start := range tx.shownParts(d, shard) {
		if skip -= d.part(start).table.Len(); skip < 0 {
			return d.indexOf(start)
		}
	}
	return 0
}

// chooseShard moves the evictor on, unless it finds that no shard has a key that may be evicted.
func (tx *Tx) chooseShard() (found bool) {
	ev := &tx.evictor
	if !tx.ks.BySlot() {
		ev.shard = (ev.shard + 1) % numShards
		return true
	}
	c := &ev.census
	if c.uses == 0 || c.second != tx.now/1000 {
		c.take(tx, func(shard int) int {
			ev.shard = shard
			keys := tx.eligibleKeys()
			return max(keys, min(keys, 1)*sampleKeys) // a sample takes all of a small shard
		})
		c.uses, c.second = numShards, tx.now/1000
	}
	c.uses--
	if ev.shard, found = c.draw(); !found {
		c.uses = 0
	}
	return found
}

// sampleRack samples about so many of the keys that may be evicted, from a random one on, through as many parts as it takes.
// It must not come round to a key twice.
func (tx *Tx) sampleRack(d *database, wanted int) {
	skip := rand.IntN(tx.eligibleIn(d))
	var surveyed bays
	for wanted > 0 {
		for start := range tx.shownParts(d, tx.evictor.shard) {
			p := d.part(start)
			keys := p.table.Len()
			if tx.usage.VolatileOnly {
				keys = int(p.volatile)
			}
			if skip >= keys {
				skip -= keys
				continue
			}
			taken := min(wanted, keys-skip)
			switch {
			case !tx.hasRareVolatile(p):
				tx.sample(d, start, table.Hash(int(table.End)*skip/keys), table.Hash(int(table.End)*(skip+taken)/keys))
			case !surveyed.has(start.bay()):
				surveyed |= 1 << start.bay()
				tx.sampleByDeadline(d, start)
			}
			if skip, wanted = 0, wanted-taken; wanted == 0 {
				return
			}
		}
	}
}
