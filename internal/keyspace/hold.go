package keyspace

// SetHeld says whether keys must stay as they are unless a writer changes them. While they
// must, none is evicted, and one that has expired is hidden from readers instead of removed.
func (ks *Keyspace) SetHeld(held bool) {
	if ks.held.Store(held); !held {
		ks.sweeper.alarmMu.Lock()
		defer ks.sweeper.alarmMu.Unlock()
		ks.sweeper.alarm.Set(ks.clock.Now())
	}
}

// AwaitHold returns once the background's expiry and eviction have noticed SetHeld.
func (ks *Keyspace) AwaitHold() {
	ks.sweeper.mu.Lock()
	defer ks.sweeper.mu.Unlock()
	ks.limit.mu.Lock()
	defer ks.limit.mu.Unlock()
}

// hideIfHeld makes an entry look missing to a reader, if it has expired and must stay. The caller holds the shard.
func (tx *Tx) hideIfHeld(d *database, pos position, e *entry) {
	if !tx.Writes && tx.ks.held.Load() {
		tx.ks.breakWatches(d.index, pos, e.name())
		e.ref = 0
	}
}
