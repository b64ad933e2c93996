package keyspace

// Interest counts the keys that clients are waiting on or watching.
type Interest struct {
	// Blocking keys have a waiter. Those that are OnMissing have one that must hear if the key goes.
	Blocking, OnMissing int
	// Watched counts a name once, even if it is watched in several databases.
	Watched int
}

// Interest goes shard by shard. The transaction holds none.
func (tx *Tx) Interest() (total Interest) {
	for i := range tx.ks.shards {
		s, before := &tx.ks.shards[i], total.Blocking
		s.mu.Lock()
		total.Watched += len(s.watches)
		for _, queues := range s.waiting {
			for _, q := range queues {
				total.Blocking++
				total.OnMissing += min(q.serveMissing, 1)
			}
		}
		s.mu.Unlock()
		tx.Spend((total.Blocking - before) * keyCost)
	}
	return total
}
