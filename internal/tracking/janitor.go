package tracking

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/keyspace"
)

// sweepStep is how many items a sweep looks at before it lets others have the shard.
const sweepStep = 4096

// The janitor does the work that is as large as the table. It has a goroutine only while there is some.
type janitor struct {
	// litter is at least the number of items that belong to followers who have left.
	litter atomic.Int64
	calls  atomic.Int32 // that it has yet to answer
	closed atomic.Bool
	done   sync.WaitGroup
}

// SetLimit sets the most keys that are remembered, or none if it is 0.
func (t *Table) SetLimit(keys int64) {
	if t.limit.Store(keys); t.isOverLimit() {
		t.callJanitor()
	}
}

// Close ends the background work. Nothing else may be using the table.
func (t *Table) Close() {
	t.janitor.closed.Store(true)
	t.janitor.done.Wait()
}

func (t *Table) isOverLimit() bool {
	limit := t.limit.Load()
	return limit > 0 && t.load.Load() > limit
}

func (t *Table) callJanitor() {
	j := &t.janitor
	if j.calls.Add(1) > 1 {
		return
	}
	j.done.Go(func() {
		for calls := int32(1); calls > 0; calls = j.calls.Add(-calls) {
			if litter := j.litter.Load(); litter > 0 && 2*litter >= int64(t.Counts().Items) {
				j.litter.Add(-litter)
				for i := range t.shards {
					t.sweep(&t.shards[i])
				}
			}
			for t.isOverLimit() && !j.closed.Load() {
				t.evict()
			}
		}
	})
}

// evict invalidates a key, taken at random from the next shard that has one.
func (t *Table) evict() {
	for evicted, tries := false, 0; !evicted && tries < numShards; tries++ {
		s := &t.shards[t.nextVictim.Add(1)%numShards]
		s.mu.Lock()
		for name := range s.readers {
			t.invalidate(s, keyspace.Change{Name: []byte(name)}, 0)
			evicted = true
			break
		}
		s.mu.Unlock()
	}
}

// sweep drops the reads of followers who have left. It looks each name up afresh, since the map changes between steps.
func (t *Table) sweep(s *shard) {
	s.mu.Lock()
	defer s.mu.Unlock()
	work := 0
	for name := range s.readers {
		readers := s.readers[name]
		kept := slices.DeleteFunc(readers, (*Follower).HasLeft)
		switch s.items -= len(readers) - len(kept); len(kept) {
		case len(readers):
		case 0:
			delete(s.readers, name)
			t.addLoad(s, -weightOf(len(name)))
		default:
			s.readers[name] = kept
		}
		if work += len(readers) + int(weightOf(len(name))); work >= sweepStep {
			work = 0
			s.mu.Unlock()
			runtime.Gosched()
			s.mu.Lock()
		}
	}
	if len(s.readers) == 0 {
		s.readers = nil // a map never shrinks
	}
}
