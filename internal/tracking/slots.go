package tracking

import (
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/slot"
)

// Disown invalidates what has been read in slots that have left a cluster's node, which will hear of no more changes to them.
// Those who track by prefix have no record of their reads, and are told to drop everything.
func (t *Table) Disown(slots slot.Set) {
	for _, f := range t.followers.Members() {
		if f.options.Load().Broadcast {
			t.courier.send(f, &t.courier.everything, nil, 0)
		}
	}
	for i := 0; i < numShards && t.load.Load() > 0; i++ {
		s := &t.shards[i]
		s.mu.Lock()
		for name := range s.readers {
			if slots.Has(slot.Of([]byte(name))) {
				t.invalidate(s, keyspace.Change{Name: []byte(name)}, 0)
			}
		}
		s.mu.Unlock()
	}
}
