package keyspace

import (
	"iter"
	"math/bits"

	"github.com/sorrel-db/sorrel/internal/deadline"
	"github.com/sorrel-db/sorrel/internal/slot"
	"github.com/sorrel-db/sorrel/internal/table"
)

// By slot, each shard guards a rack of parts. The low bits of a slot choose the shard, so that
// a range of slots is spread over all the locks, and the others choose a bay in its rack.
const (
	bayBits  = 6
	rackSize = slot.Count / numShards
)

// A layout says how many parts a shard has. A rack's are next to each other.
type layout struct {
	rackBits uint8
	growth   table.Growth
}

// BySlot reports whether each slot's keys are kept apart.
func (l layout) BySlot() bool { return l.rackBits != 0 }

func (l layout) partsPerShard() int       { return 1 << l.rackBits }
func (l layout) numParts() int            { return numShards << l.rackBits }
func (l layout) indexOf(pos position) int { return pos.shard()<<(l.rackBits%64) | pos.bay() }

func (l layout) startOfPart(index int) position {
	return startOf(index>>l.rackBits, index%l.partsPerShard())
}

func startOfSlot(s slot.Slot) position { return startOf(int(s%numShards), int(s/numShards)) }

// bays are a set of one shard's parts.
type bays uint64

const allBays bays = 1<<rackSize - 1

// baysOf sorts slots by shard.
func baysOf(slots slot.Set) (byShard [numShards]bays) {
	for s := range slots.All() {
		byShard[s%numShards] |= 1 << (s / numShards)
	}
	return byShard
}

func (b bays) has(bay int) bool { return b>>bay&1 != 0 }

// starts yields the first position of each part, in order.
func (b bays) starts(shard int) iter.Seq[position] {
	return func(yield func(position) bool) {
		for left := b; left != 0 && yield(startOf(shard, bits.TrailingZeros64(uint64(left)))); {
			left &= left - 1
		}
	}
}

// A rack sums up a database's parts in one shard, so that nobody has to look at all 16,384. It is one cache line.
type rack struct {
	occupied bays // the others own no memory
	due      dueTime
	// The counts leave out hidden slots, but for the last.
	keys int
	tally
	hiddenKeys int
	_          [8]byte
}

// occupied returns the parts of a shard that may own memory. The caller holds the shard.
func (d *database) occupied(shard int) bays {
	if d.racks == nil {
		return 1
	}
	return d.racks[shard].occupied
}

// shownParts yields the start of each part in a shard that may have keys, unless it is hidden. The database may be nil.
func (tx *Tx) shownParts(d *database, shard int) iter.Seq[position] {
	var shown bays
	if d != nil {
		shown = d.occupied(shard) &^ tx.ks.shards[shard].hidden()
	}
	return shown.starts(shard)
}

// shownIn counts the keys in a shard that are not hidden. The caller holds the shard.
func (d *database) shownIn(shard int) (keys int, t *tally) {
	if d.racks == nil {
		return d.parts[shard].table.Len(), &d.parts[shard].tally
	}
	return d.racks[shard].keys, &d.racks[shard].tally
}

func (d *database) dueIn(shard int) *dueTime {
	if d.racks == nil {
		return &d.parts[shard].due
	}
	return &d.racks[shard].due
}

// noteInRack follows a change to a key's part: so many more keys, and values with timed parts, and another expiry.
func (tx *Tx) noteInRack(d *database, pos position, keys int, timed int32, old, expiry Expiry) {
	r := &d.racks[pos.shard()]
	if tx.ks.hides(pos) {
		r.hiddenKeys += keys
	} else {
		r.keys += keys
		r.timed += timed
		r.recount(old, expiry)
	}
	if keys >= 0 {
		r.occupied |= 1 << pos.bay()
	} else if p := d.part(pos); p.table.Len() == 0 {
		r.occupied &^= 1 << pos.bay()
		p.deadlines.Clear(tx.cache)
		p.due.set(deadline.Never)
	}
}

// sumRack works a rack out afresh from some of its parts, when the others are empty.
func (d *database) sumRack(shard int, parts, hidden bays) {
	r, due := &d.racks[shard], deadline.Never
	r.occupied, r.keys, r.tally, r.hiddenKeys = 0, 0, tally{}, 0
	for start := range parts.starts(shard) {
		p := d.part(start)
		if p.table.Len() == 0 {
			continue
		}
		r.occupied |= 1 << start.bay()
		if hidden.has(start.bay()) {
			r.hiddenKeys += p.table.Len()
			continue
		}
		r.keys += p.table.Len()
		r.add(&p.tally)
		due = min(due, p.due.get())
	}
	r.due.set(due)
	d.due.lower(due)
}
