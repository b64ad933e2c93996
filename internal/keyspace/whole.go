package keyspace

import "github.com/sorrel-db/sorrel/internal/deadline"

// The methods here work on whole databases, in a transaction that declared no keys or is open-ended.

// maxClearedAtOnce is the most keys that a flush frees under its locks, which is quicker than to replace their database.
const maxClearedAtOnce = 256

// A FlushMode says when the memory of flushed keys is freed. Nobody else waits for that in either mode.
type FlushMode int

const (
	// FlushSync frees it before End returns.
	FlushSync FlushMode = iota
	// FlushAsync frees it in the background.
	FlushAsync
)

// Flush empties the databases from first up to, but not including, end.
func (tx *Tx) Flush(first, end int, mode FlushMode) {
	tx.lockEverything()
	defer tx.loosen()
	tx.ks.headcount.drop()
	var flushed []*database
	cleared := 0
	for i := first; i < end; i++ {
		d := tx.ks.dbs[i].Load()
		if d == nil {
			continue
		}
		tx.breakWatchesOn(i, nil)
		tx.changes += int64(d.size())
		if keys := d.stored(); mode == FlushSync && cleared+keys <= maxClearedAtOnce && tx.clearInPlace(d) {
			cleared += keys
			continue
		}
		tx.ks.dbs[i].Store(nil)
		d.index = retired
		flushed = append(flushed, d)
	}
	tx.ks.flushes.Add(1)
	if len(flushed) > 0 {
		tx.retire(flushed, mode)
	}
	tx.flushed, tx.hasNews = true, true
	tx.effects.repeatRequest()
	tx.stirAll()
}

// clearInPlace empties a database, unless a snapshot needs it or one of its values is large. The caller holds every shard.
func (tx *Tx) clearInPlace(d *database) bool {
	if d.cut.Load() != nil {
		return false
	}
	var room [maxClearedAtOnce]*part
	var e entry
	used := room[:0]
	for shard := range numShards {
		for start := range d.occupied(shard).starts(shard) {
			p := d.part(start)
			if p.table.Len() == 0 && p.deadlines == (deadline.Index{}) {
				continue
			}
			used = append(used, p)
			for slot := range p.table.From(tx.heap, 0) {
				if e.load(tx.heap, slot.Ref()); e.holdings() != (holdings{}) {
					return false
				}
			}
		}
	}
	for _, p := range used {
		for slot := range p.table.From(tx.heap, 0) {
			tx.ks.freeEntry(tx.env, slot.Ref())
		}
		p.table.Clear(tx.cache)
		p.deadlines.Clear(tx.cache)
		p.tally = tally{}
		p.due.set(deadline.Never)
		p.version.Add(1)
	}
	for shard := 0; d.racks != nil && shard < numShards; shard++ {
		if d.occupied(shard) != 0 {
			d.sumRack(shard, 0, 0)
		}
	}
	return true
}

// retire sees to the freeing of databases that have been taken out of the keyspace.
func (tx *Tx) retire(flushed []*database, mode FlushMode) {
	if tx.ks.excuseFlushed(flushed); mode == FlushSync {
		tx.retired = append(tx.retired, flushed...)
	} else {
		tx.ks.freeLater(flushed)
	}
}

// Flushes returns how often any database has been emptied or replaced.
func (ks *Keyspace) Flushes() int64 { return ks.flushes.Load() }

func (tx *Tx) freeRetired() {
	flushed := tx.retired
	tx.retired = nil
	for _, d := range flushed {
		tx.Spend(d.stored() * keyCost)
	}
	tx.Spend(int(tx.heap.Used() / 4)) // a few keys may hold large values
	tx.ks.freeDatabases(flushed...)
}

// Swap exchanges the contents of two databases.
func (tx *Tx) Swap(a, b int) {
	tx.lockEverything()
	defer tx.loosen()
	dbs := tx.ks.dbs
	if a != b {
		tx.breakWatchesOn(a, dbs[b].Load())
		tx.breakWatchesOn(b, dbs[a].Load())
		tx.flushed, tx.hasNews = true, true
	}
	tx.changes++
	tx.ks.headcount.drop()
	dbs[a].Store(dbs[b].Swap(dbs[a].Load()))
	for _, index := range []int{a, b} {
		if d := dbs[index].Load(); d != nil {
			d.index = index
			tx.ks.sweeper.wakeAfter(d.due.get()) // a sweep under way may have missed it
		}
	}
	tx.effects.repeatRequest()
	tx.stirAll()
}
