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

// AwaitHold returns once the background's expiry, eviction and imports have noticed SetHeld.
func (ks *Keyspace) AwaitHold() {
	ks.active.Lock()
	defer ks.active.Unlock()
	ks.sweeper.mu.Lock()
	defer ks.sweeper.mu.Unlock()
	ks.limit.mu.Lock()
	defer ks.limit.mu.Unlock()
}
