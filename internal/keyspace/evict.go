package keyspace

import (
	"math"
	"math/bits"
	"math/rand/v2"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/deadline"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/table"
)

// A Ranking says which keys are evicted first.
type Ranking uint8

// The rankings.
const (
	EvictNone Ranking = iota
	LeastRecentlyUsed
	LeastRecentlyModified
	LeastFrequentlyUsed
	SoonestToExpire
	AtRandom
)

const (
	// sampleKeys is about how many neighbours are looked at under one lock. Their cache misses overlap.
	sampleKeys = 64
	// roundVictims is how many of a round's keys should rank above the bar.
	roundVictims = 16
	// maxRoundKeys ends a round early where few keys may be evicted.
	maxRoundKeys = 4096
	// Where fewer than one key in so many has a deadline, those are found through the index of deadlines.
	rareVolatile = 16
	// The low bits of a rank are random.
	tieBits = 12
	// Once there is room, a sample's other victims may free up to this share of the limit.
	surplusShare = 4096
)

// An evictor looks at runs of neighbouring keys, and evicts those that rank above a
// bar there and then. It keeps the bar where the wanted share of the last round's
// keys would have passed it. A pool of candidates would need each looked up again.
//
// The runs of a shard are taken in laps, each of which meets every key once. Runs chosen at
// random would miss some of the worst keys for long, and the search for those few would never end.
type evictor struct {
	shard   int
	census  census // by slot
	victims []evictee
	freed   int64 // in all, at least

	bar      uint64
	policy   *UsagePolicy         // that the bar was set under
	second   clock.Time           // and when, since ranks rise with time
	top      [roundVictims]uint64 // the round's highest ranks, in descending order
	dice     rand.PCG             // for ties
	ranked   int
	examined int
}

type evictee struct {
	victim
	db *database
}

// An evictionResult says why eviction ended.
type evictionResult int

const (
	enoughEvicted evictionResult = iota
	obstructed                   // jobs have pinned what is left, or the keys are held
	nothingLeft
)

// evictUntil evicts keys until there is room. The Tx is between transactions.
func (tx *Tx) evictUntil(hasRoom func() bool) (result evictionResult) {
	tx.start()
	defer func() {
		tx.effects.needs, tx.spent = 0, 0
		if barren := &tx.ks.limit.barren; barren.Load() != (result != enoughEvicted) {
			barren.Store(result != enoughEvicted)
		}
	}()
	if tx.usage.Ranking == EvictNone {
		return nothingLeft
	}
	result = nothingLeft
	for fruitless := 0; fruitless < numShards; fruitless++ {
		if hasRoom() {
			return enoughEvicted
		}
		if tx.ks.held.Load() {
			return obstructed
		}
		if !tx.chooseShard() {
			return nothingLeft
		}
		switch eligible, pinned := tx.evictFromShard(hasRoom); {
		case pinned:
			result = obstructed
		case eligible:
			result, fruitless = nothingLeft, -1
		}
	}
	return result
}

// evictFromShard reports whether the shard has keys that may be evicted, and whether it met only pinned ones.
func (tx *Tx) evictFromShard(hasRoom func() bool) (eligible, pinned bool) {
	ev := &tx.evictor
	if tx.now/1000 != ev.second && tx.usage.Ranking != AtRandom {
		tx.cache.Drain() // a block of a size that tables have outgrown would hold its slab for good
	}
	ev.renew(tx.usage, tx.now)
	tx.Spend(keyCost + len(ev.victims)*keyCost + sampleKeys*keyCost/8)
	tx.visit(ev.shard)
	defer tx.depart()

	ev.victims = ev.victims[:0]
	keys, ranked := tx.eligibleKeys(), ev.ranked
	if keys == 0 {
		ev.census.uses = 0
		return false, false
	}
	// Each database gives the same share of its keys.
	from, to := tx.ks.limit.laps[ev.shard].next(keys)
	start := startOf(ev.shard, 0)
	for i := range tx.ks.dbs {
		switch d := tx.ks.dbs[i].Load(); {
		case tx.eligibleIn(d) == 0:
		case d.racks != nil:
			tx.sampleRack(d, (tx.eligibleIn(d)*min(keys, sampleKeys)+keys-1)/keys)
		case tx.hasRareVolatile(d.part(start)):
			tx.sampleByDeadline(d, start)
		default:
			tx.sample(d, start, from, to)
		}
	}
	pinned = ev.ranked == ranked && len(tx.visited.jobs) > 0
	tx.evictVictims(hasRoom)
	return true, pinned
}

// A lap counts the runs that have been sampled of a shard, under its lock.
type lap uint32

// next returns the hashes of a run, in a shard with so many keys. Counting with the
// bits reversed spreads the runs, so that no part of a table empties while the rest grows.
func (l *lap) next(keys int) (from, to table.Hash) {
	*l++
	span := max(1, table.End>>bits.Len(uint(keys*3/4/sampleKeys)))
	from = table.Hash(bits.Reverse32(uint32(*l))>>(32-table.HashBits)) &^ (span - 1)
	return from, from + span
}

// eligibleKeys returns how many keys of the evictor's shard are in databases that have any to evict.
func (tx *Tx) eligibleKeys() (keys int) {
	for i := range tx.ks.dbs {
		keys += tx.eligibleIn(tx.ks.dbs[i].Load())
	}
	return keys
}

func (tx *Tx) eligibleIn(d *database) int {
	if d == nil {
		return 0
	}
	keys, t := d.shownIn(tx.evictor.shard)
	if tx.usage.VolatileOnly && (t.volatile == 0 || d.racks != nil) {
		return int(t.volatile)
	}
	return keys
}

func (tx *Tx) hasRareVolatile(p *part) bool {
	return tx.usage.VolatileOnly && int(p.volatile) < p.table.Len()/rareVolatile
}

// sampleByDeadline samples a range that has, or had, a deadline. It corrects the index, so as not to be misled again.
func (tx *Tx) sampleByDeadline(d *database, start position) {
	p := d.part(start)
	if p.deadlines.Earliest(tx.heap) == deadline.Never {
		return // a job has yet to schedule its key
	}
	r, ranked := p.deadlines.RandomRange(tx.heap), tx.evictor.ranked
	if tx.sample(d, start, r.From, r.To); tx.evictor.ranked == ranked && len(tx.visited.jobs) == 0 {
		earliest, _ := tx.survey(p, start, r, 0, nil)
		p.deadlines.Set(tx.heap, r, earliest)
	}
}

func (tx *Tx) sample(d *database, start position, from, to table.Hash) {
	ev := &tx.evictor
	var e entry
	for slot := range d.part(start).table.Walk(tx.heap, from, to) {
		ev.examined++
		pos := start.with(slot.Hash())
		if tx.visited.pinnerOf(pos) != nil {
			continue
		}
		if e.load(tx.heap, slot.Ref()); tx.usage.VolatileOnly && e.expiry() == NoExpiry {
			continue
		}
		if ev.passes(tx.rank(&e)) {
			ev.victims = append(ev.victims, evictee{victim{pos, e.ref}, d})
		}
	}
}

// evictVictims goes a little beyond what is needed, since a victim that it spares is not met again for a lap.
func (tx *Tx) evictVictims(hasRoom func() bool) {
	var e entry
	victims, surplus := tx.evictor.victims, tx.ks.limit.bytes.Load()/surplusShare
	first := rand.IntN(max(1, len(victims))) // or the lowest hashes would always go first
	for i := range victims {
		v := victims[(first+i)%len(victims)]
		e.load(tx.heap, v.ref)
		size := int64(len(e.b)) + int64(e.extent().capacity)
		if hasRoom() {
			if surplus -= size; surplus < 0 || e.traits().isCollection(rooted) {
				break
			}
		}
		if tx.evictor.freed += size; e.expiredAt(tx.now) {
			tx.expire(v.db, v.pos, &e)
		} else {
			tx.discard(v.db, v.pos, &e, notify.Evicted)
			tx.ks.evicted.Add(1)
		}
	}
	tx.tellNewsOfVisit()
}

// rank is higher for a key that should go sooner. Its low bits break ties at random.
func (tx *Tx) rank(e *entry) uint64 {
	var rank uint64
	switch u := e.usage(); tx.usage.Ranking {
	case LeastRecentlyUsed:
		rank = u.staleness(tx.now)
	case LeastRecentlyModified:
		rank = uint64(u.idle(tx.now).Seconds())
	case LeastFrequentlyUsed:
		rank = tx.usage.rarity(u, tx.now)
	case SoonestToExpire:
		const latest = math.MaxUint64>>tieBits - 1
		rank = latest - min(uint64(e.expiry()), latest)
	default:
	}
	return rank<<tieBits | tx.evictor.dice.Uint64()>>(64-tieBits)
}

// passes notes a key's rank, and reports whether it should go.
func (ev *evictor) passes(rank uint64) bool {
	ev.ranked++
	if at := roundVictims - 1; rank > ev.top[at] {
		for ; at > 0 && ev.top[at-1] < rank; at-- {
			ev.top[at] = ev.top[at-1]
		}
		ev.top[at] = rank
	}
	return rank >= ev.bar
}

// renew starts a round if the last is over. Without a bar that can be trusted, a round only learns.
func (ev *evictor) renew(policy *UsagePolicy, now clock.Time) {
	looks := 2 * policy.Samples // for each victim
	switch {
	case policy.Ranking == AtRandom:
		ev.bar = 0
	case policy != ev.policy || now/1000 != ev.second:
		ev.bar, ev.policy, ev.second = math.MaxUint64, policy, now/1000
		ev.dice.Seed(rand.Uint64(), 0)
	case ev.ranked >= roundVictims*looks, ev.examined >= maxRoundKeys && ev.ranked > 0:
		ev.bar = ev.top[min(roundVictims, max(1, ev.ranked/looks))-1]
		if ev.bar>>tieBits == ev.top[0]>>tieBits {
			ev.bar &^= 1<<tieBits - 1 // so many are as bad as the worst that there is nothing to choose
		}
	default:
		return
	}
	ev.top, ev.ranked, ev.examined = [roundVictims]uint64{}, 0, 0
}

// Evicted returns how many keys have been evicted.
func (ks *Keyspace) Evicted() int64 { return ks.evicted.Load() }
