package keyspace

import (
	"math/rand/v2"
	"slices"

	"github.com/sorrel-db/sorrel/internal/table"
	"github.com/sorrel-db/sorrel/internal/value"
)

const (
	// A scan lets go of a shard after this many keys, or this many bytes of names.
	scanStepKeys  = 256
	scanStepBytes = 64 << 10

	// randomSample is how many neighbours a random key is drawn from, to even out the gaps between hashes.
	randomSample = 16
)

// A Cursor is how far a scan has got. Scans start and end at 0, and cursors stay below 2^34.
type Cursor uint64

// A nameBatch holds copies of names, so that the caller can work on them without a lock.
type nameBatch struct {
	bytes []byte
	keys  []batchedKey
}

type batchedKey struct {
	end  int
	kind value.Kind
}

// Scan visits about count keys of the database, in a transaction that declared
// none or is open-ended, and returns where to go on. A scan from start to end visits every key that
// exists throughout, and none twice. It goes shard by shard, and holds no lock during visit.
func (tx *Tx) Scan(cursor Cursor, count int, visit func(name []byte, kind value.Kind)) Cursor {
	return Cursor(tx.scan(position(cursor)%endPosition, endPosition, count, visit) % endPosition)
}

// scan returns the position of the first key that it did not look at, or end.
func (tx *Tx) scan(pos, end position, count int, visit func(name []byte, kind value.Kind)) position {
	if tx.Open {
		tx.claimEverything()
	}
	batch := &tx.batch
	for pos < end {
		batch.bytes, batch.keys = batch.bytes[:0], batch.keys[:0]
		next, seen := tx.scanStep(pos, end, min(count, scanStepKeys))
		if next == pos {
			break
		}
		pos, count = next, max(0, count-seen)
		tx.Spend(seen*keyCost + len(batch.bytes))
		start := 0
		for _, key := range batch.keys {
			visit(batch.bytes[start:key.end], key.kind)
			start = key.end
		}
	}
	if cap(batch.bytes) > 4*scanStepBytes {
		batch.bytes = nil
	}
	return pos
}

// scanStep copies the live ones of about limit keys from one shard, and returns where it stopped.
func (tx *Tx) scanStep(pos, end position, limit int) (next position, seen int) {
	shard := pos.shard()
	tx.visitSettled(shard)
	defer tx.depart()
	next = min(end, positionOf(shard+1, 0))
	d := tx.ks.dbs[tx.DB].Load()
	if d == nil || d.parts[shard].table.Len() == 0 {
		return next, 0
	}

	var e entry
	batch, last := &tx.batch, table.End
	for slot := range d.parts[shard].table.Walk(tx.heap, pos.hash(), table.Hash(next-positionOf(shard, 0))) {
		// A cursor cannot point between keys with the same hash.
		if slot.Hash() != last && (seen >= limit || len(batch.bytes) >= scanStepBytes) {
			return positionOf(shard, slot.Hash()), seen
		}
		last = slot.Hash()
		seen++
		if e.load(tx.heap, slot.Ref()); !e.expiredAt(tx.now) {
			batch.bytes = append(batch.bytes, e.name()...)
			batch.keys = append(batch.keys, batchedKey{len(batch.bytes), e.kind()})
		}
	}
	return next, seen
}

// visitSettled is visit for reading a whole shard, in which no job may be halfway through a write.
func (tx *Tx) visitSettled(shard int) {
	for {
		tx.visit(shard)
		jobs := tx.ks.shards[shard].jobs
		i := slices.IndexFunc(jobs, func(j *job) bool { return j.writes && j != tx.job })
		if i < 0 {
			return
		}
		writer := jobs[i]
		tx.depart()
		tx.await(writer)
	}
}

// RandomKey returns the name of a key, in a transaction such as Scan needs, and whether there is one.
func (tx *Tx) RandomKey() (name []byte, found bool) {
	offered := 0
	offer := func(candidate []byte, _ value.Kind) {
		if offered++; rand.IntN(offered) == 0 {
			name = append(name[:0], candidate...)
		}
	}
	for {
		start := rand.N(endPosition)
		for _, leg := range [][2]position{{start, endPosition}, {0, start}} {
			for pos, end := leg[0], leg[1]; pos < end && offered < randomSample; {
				pos = tx.scan(pos, end, randomSample-offered, offer)
			}
		}
		if offered > 0 || tx.Open || tx.isEmpty() {
			return name, offered > 0
		}
	}
}

// isEmpty settles, at one instant, what a fruitless scan cannot: a key may have
// been renamed to behind it. While keys are waiting to be swept, the scan's word stands.
func (tx *Tx) isEmpty() bool {
	if tx.Size() == 0 {
		return true
	}
	parts := &tx.ks.dbs[tx.DB].Load().parts
	for i := range parts {
		if parts[i].due.get() < tx.now {
			return true
		}
	}
	tx.release()
	return false
}
