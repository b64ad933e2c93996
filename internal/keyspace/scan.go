package keyspace

import (
	"bytes"
	"math/rand/v2"
	"slices"

	"github.com/sorrel-db/sorrel/internal/slot"
	"github.com/sorrel-db/sorrel/internal/table"
	"github.com/sorrel-db/sorrel/internal/value"
)

const (
	// A scan lets go of a shard after this many keys, or this many bytes of names.
	scanStepKeys  = 256
	scanStepBytes = 64 << 10
	// maxScanPrefix is how much of a name it compares meanwhile.
	maxScanPrefix = 64

	// randomSample is how many neighbours a random key is drawn from, to even out the gaps between hashes.
	randomSample = 16
	// From minDrawnFrom keys on, parts are so alike in size that any one of them stands for the database.
	minDrawnFrom = 64
)

// A Cursor is how far a scan has got: the index of a part, above a hash. Scans start
// and end at 0, and cursors stay below 2^34, or 2^40 by slot.
type Cursor uint64

func cursorAt(part int, hash table.Hash) Cursor { return Cursor(part)<<table.HashBits + Cursor(hash) }

func (c Cursor) part() int        { return int(c >> table.HashBits) }
func (c Cursor) hash() table.Hash { return table.Hash(c) % table.End }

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
	return tx.ScanPrefix(nil, cursor, count, visit)
}

// ScanPrefix is Scan for a visitor that wants only names with a prefix. It is spared most others, though they count.
func (tx *Tx) ScanPrefix(prefix []byte, cursor Cursor, count int, visit func(name []byte, kind value.Kind)) Cursor {
	end := cursorAt(tx.ks.numParts(), 0)
	return tx.scan(prefix[:min(len(prefix), maxScanPrefix)], cursor%end, end, count, visit) % end
}

// ScanSlot is Scan for the keys of one slot, in a keyspace that is by slot.
func (tx *Tx) ScanSlot(s slot.Slot, cursor Cursor, count int, visit func(name []byte, kind value.Kind)) Cursor {
	part := tx.ks.indexOf(startOfSlot(s))
	end := cursorAt(part+1, 0)
	if next := tx.scan(nil, max(cursor, cursorAt(part, 0)), end, count, visit); next < end {
		return next
	}
	return 0
}

// scan returns the cursor of the first key that it did not look at, or end.
func (tx *Tx) scan(prefix []byte, pos, end Cursor, count int, visit func(name []byte, kind value.Kind)) Cursor {
	if tx.Open {
		tx.claimEverything()
	}
	batch := &tx.batch
	for pos < end {
		batch.bytes, batch.keys = batch.bytes[:0], batch.keys[:0]
		next, seen := tx.scanStep(prefix, pos, end, min(count, scanStepKeys))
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
func (tx *Tx) scanStep(prefix []byte, from, end Cursor, limit int) (next Cursor, seen int) {
	shard := tx.ks.startOfPart(from.part()).shard()
	tx.visitSettled(shard, func(*job) bool { return true })
	defer tx.depart()
	d := tx.ks.dbs[tx.DB].Load()
	var e entry
	batch := &tx.batch
	for start := range tx.shownParts(d, shard) {
		part, last := d.indexOf(start), table.End
		first, past := max(from, cursorAt(part, 0)), min(end, cursorAt(part+1, 0))
		if first >= past {
			continue
		}
		for item := range d.parts[part].table.Walk(tx.heap, first.hash(), table.Hash(past-cursorAt(part, 0))) {
			// A cursor cannot point between keys with the same hash.
			if item.Hash() != last && (seen >= limit || len(batch.bytes) >= scanStepBytes) {
				return cursorAt(part, item.Hash()), seen
			}
			last = item.Hash()
			seen++
			if e.load(tx.heap, item.Ref()); bytes.HasPrefix(e.name(), prefix) && !e.expiredAt(tx.now) {
				batch.bytes = append(batch.bytes, e.name()...)
				batch.keys = append(batch.keys, batchedKey{len(batch.bytes), e.kind()})
			}
		}
	}
	return min(end, cursorAt((shard+1)*tx.ks.partsPerShard(), 0)), seen
}

// visitSettled is visit for reading whole parts, in which no job that matters may be halfway through a write.
func (tx *Tx) visitSettled(shard int, matters func(*job) bool) {
	for {
		tx.visit(shard)
		jobs := tx.ks.shards[shard].jobs
		i := slices.IndexFunc(jobs, func(j *job) bool { return j.writes && j != tx.job && matters(j) })
		if i < 0 {
			return
		}
		writer := jobs[i]
		tx.depart()
		tx.await(writer)
	}
}

// RandomKey returns the name of a key, in a transaction such as Scan needs, and whether there is one.
// The name lasts until the next scan.
func (tx *Tx) RandomKey() (name []byte, found bool) {
	if !tx.Open && !tx.ks.BySlot() && tx.drawFromShard(rand.IntN(numShards)) {
		return tx.batch.bytes, true
	}
	return tx.sampleKeys()
}

// drawFromShard puts the name of one of a shard's keys in the batch.
// It reports false if they are few, or that one has expired or is long.
func (tx *Tx) drawFromShard(shard int) bool {
	tx.visitSettled(shard, func(*job) bool { return true })
	defer tx.depart()
	d := tx.ks.dbs[tx.DB].Load()
	if d == nil || d.parts[shard].table.Len() < minDrawnFrom {
		return false
	}
	var e entry
	if e.load(tx.heap, d.parts[shard].table.Random(tx.heap).Ref()); e.expiredAt(tx.now) || len(e.name()) > scanStepBytes {
		return false
	}
	tx.batch.bytes = append(tx.batch.bytes[:0], e.name()...)
	return true
}

// sampleKeys is RandomKey for a database of any size.
func (tx *Tx) sampleKeys() (name []byte, found bool) {
	offered := 0
	offer := func(candidate []byte, _ value.Kind) {
		if offered++; rand.IntN(offered) == 0 {
			name = append(name[:0], candidate...)
		}
	}
	sample := func(first, past Cursor) {
		start := first + rand.N(past-first)
		for _, leg := range [][2]Cursor{{start, past}, {first, start}} {
			for pos, end := leg[0], leg[1]; pos < end && offered < randomSample; {
				pos = tx.scan(nil, pos, end, randomSample-offered, offer)
			}
		}
	}
	for {
		if tx.ks.BySlot() {
			part := tx.drawPart()
			sample(cursorAt(part, 0), cursorAt(part+1, 0))
		}
		if offered == 0 {
			sample(0, cursorAt(tx.ks.numParts(), 0))
		}
		if offered > 0 || tx.Open || tx.isEmpty() {
			return name, offered > 0
		}
	}
}

// isEmpty settles, at one instant, what a fruitless scan cannot: a key may have
// been renamed to behind it. While keys are waiting to be swept, the scan's word stands.
func (tx *Tx) isEmpty() bool {
	if tx.countKeys() == 0 {
		return true
	}
	d := tx.ks.dbs[tx.DB].Load()
	for i := range numShards {
		if d.dueIn(i).get() < tx.now {
			return true
		}
	}
	tx.release()
	return false
}
