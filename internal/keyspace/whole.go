package keyspace

// The methods here work on whole databases, in a transaction that declared no keys or is open-ended.

// Size returns the number of keys in the transaction's database.
func (tx *Tx) Size() int {
	tx.lockEverything()
	defer tx.loosen()
	return tx.ks.dbs[tx.DB].Load().size()
}

// size leaves out the keys of hidden slots.
func (d *database) size() (total int) {
	for i := 0; d != nil && i < numShards; i++ {
		keys, _ := d.shownIn(i)
		total += keys
	}
	return total
}

// stored counts all keys.
func (d *database) stored() int {
	total := d.size()
	for i := 0; d != nil && d.racks != nil && i < numShards; i++ {
		total += d.racks[i].hiddenKeys
	}
	return total
}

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
	var flushed []*database
	for i := first; i < end; i++ {
		tx.breakWatchesOn(i, nil)
		if d := tx.ks.dbs[i].Swap(nil); d != nil {
			tx.changes += int64(d.size())
			d.index = retired
			flushed = append(flushed, d)
		}
	}
	tx.ks.flushes.Add(1)
	tx.ks.excuseFlushed(flushed)
	if mode == FlushSync {
		tx.retired = append(tx.retired, flushed...)
	} else if len(flushed) > 0 {
		tx.ks.freeLater(flushed)
	}
	tx.flushed, tx.hasNews = true, true
	tx.effects.repeatRequest()
	tx.stirAll()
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
