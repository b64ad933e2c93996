package keyspace

import "slices"

// Widen adds keys that a transaction could only name once it had read others,
// and returns them in order. The transaction must not have changed anything yet.
//
// If it reports false, it had to let go of its keys meanwhile: all that was read
// is stale, and the command must start again. That happens at most once.
func (tx *Tx) Widen(names [][]byte) ([]Key, bool) {
	tx.Spend(len(names) * keyCost)
	declared := len(tx.Keys)
	tx.Keys = append(slices.Grow(tx.widened[:0], declared+len(names)), tx.Keys...)
	for _, name := range names {
		tx.Keys = append(tx.Keys, tx.ks.Key(name))
	}
	added := tx.Keys[declared:]
	tx.next = declared + prefetchedKeys

	switch {
	case tx.widens:
		tx.startAsJob()
	case tx.locked && tx.tryLock(added):
	case tx.job != nil && tx.ks.widening.TryLock():
		tx.widens = true
		tx.startAsJob()
	default:
		// To wait for more keys while pinning some, it must be the only one that does.
		tx.letGo()
		tx.forget()
		tx.Keys, tx.opened, tx.index = tx.Keys[:declared], 0, cellIndex{}
		tx.Host.Leave()
		tx.ks.widening.Lock()
		tx.widens = true
		tx.lockKeys()
		tx.now = tx.ks.Tick()
		return nil, false
	}
	return added, true
}

// tryLock reports whether it could add the keys' shards without waiting, and found none of the keys pinned.
func (tx *Tx) tryLock(keys []Key) bool {
	var held [numShards]bool
	for _, i := range tx.shards {
		held[i] = true
	}
	for _, k := range keys {
		i := k.position().shard()
		s := &tx.ks.shards[i]
		if !held[i] {
			if !s.mu.TryLock() {
				return false
			}
			held[i], tx.shards = true, append(tx.shards, uint8(i))
		}
		if s.pinnerOf(k.position()) != nil {
			return false
		}
	}
	return true
}
