// Package tracking tells clients that cache what they read when it has changed.
//
// A read is remembered while its keys are still held, and a change is heard of before its
// keys are released, so no write can slip between the two. The invalidation goes to the reader's
// inbox, which its session collects only between commands, so it cannot overtake the reply.
//
// The table maps a key's name, in whichever database, to those who have read it since it
// last changed. That costs about 80 bytes of the Go heap and the name. Past a limit, keys are
// invalidated early. A client does not list its keys, which would double the cost: what those
// who have gone leave behind is swept out once it may be half of the table.
// While nobody tracks, the keyspace has no listener and pays nothing.
package tracking

import (
	"cmp"
	"hash/maphash"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/push"
)

const (
	numShards = 256
	// A name counts towards the limit as one more key for each so many bytes, so that the limit bounds memory.
	bytesPerKey = 256
	// maxName is the longest name that is remembered. A read of a longer one is invalidated at once.
	maxName = 64 << 10
	// maxDeferred is the most keys that may wait for one transaction to commit.
	maxDeferred = 100_000
	// readCost is that of remembering a read, in the units of Spend.
	readCost = 512
)

// A Table is what a server's clients may have cached. It is safe for concurrent use.
type Table struct {
	keyspace *keyspace.Keyspace
	courier  courier
	seed     maphash.Seed

	mu        sync.Mutex // keeps changes of followers apart
	followers push.Roster[*Follower]
	prefixes  prefixes

	shards     [numShards]shard
	limit      atomic.Int64
	load       atomic.Int64 // the keys, as they count towards the limit
	nextVictim atomic.Uint32
	janitor    janitor
}

type shard struct {
	mu      sync.Mutex
	readers map[string][]*Follower // in order of client ID
	items   int
	load    int64
}

// NewTable returns an empty table, which must be closed.
func NewTable(ks *keyspace.Keyspace, press *push.Press) *Table {
	return &Table{keyspace: ks, courier: newCourier(press), seed: maphash.MakeSeed()}
}

// Clients returns how many have tracking on.
func (t *Table) Clients() int { return t.followers.Len() }

// Counts say how large a table is.
type Counts struct{ Keys, Items, Prefixes int }

// Counts may include the reads of clients that have gone.
func (t *Table) Counts() Counts {
	c := Counts{Prefixes: int(t.prefixes.count.Load())}
	for i := range t.shards {
		s := &t.shards[i]
		s.mu.Lock()
		c.Keys, c.Items = c.Keys+len(s.readers), c.Items+s.items
		s.mu.Unlock()
	}
	return c
}

func weightOf(nameLen int) int64 { return int64(1 + nameLen/bytesPerKey) }

func (t *Table) shardOf(name []byte) *shard { return &t.shards[maphash.Bytes(t.seed, name)%numShards] }

// Remember notes that a transaction has just read some keys, which it holds, for the follower.
func (f *Follower) Remember(tx *keyspace.Tx, keys []keyspace.Key) {
	for _, k := range keys {
		tx.Spend(readCost + len(k.Name))
		if tx.HasUntoldChanges() {
			f.rememberAtCommit(tx, k.Name)
		} else {
			f.table.remember(f, k.Name)
		}
	}
}

// rememberAtCommit keeps the changes before a read from invalidating it. If too many reads wait, all keys are invalidated instead.
func (f *Follower) rememberAtCommit(tx *keyspace.Tx, name []byte) {
	t := f.table
	if f.deferred > maxDeferred {
		return
	}
	if f.deferred += weightOf(len(name)); f.deferred > maxDeferred {
		tx.AtCommit(func(needs journal.Offset) {
			f.deferred = 0
			t.courier.send(f, &t.courier.everything, nil, needs)
		})
		return
	}
	kept := slices.Clone(name)
	tx.AtCommit(func(journal.Offset) {
		f.deferred = 0
		t.remember(f, kept)
	})
}

func (t *Table) remember(f *Follower, name []byte) {
	if len(name) > maxName {
		t.courier.invalidate(name, []*Follower{f}, 0, 0)
		return
	}
	added := t.add(t.shardOf(name), f, name)
	for ; added > 0 && t.isOverLimit(); added-- {
		t.evict()
	}
}

// add returns how much it has added to the load.
func (t *Table) add(s *shard, f *Follower, name []byte) (added int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	readers := s.readers[string(name)]
	at, found := slices.BinarySearchFunc(readers, f, func(a, b *Follower) int { return cmp.Compare(a.self.ID, b.self.ID) })
	switch {
	case found && readers[at] == f, f.HasLeft():
		return 0
	case found:
		readers[at] = f // the same client, from before it last turned tracking off
		f.reads.Add(1)
		return 0
	case s.readers == nil:
		s.readers = map[string][]*Follower{}
	}
	s.readers[string(name)] = slices.Insert(readers, at, f)
	s.items++
	f.reads.Add(1)
	if len(readers) == 0 {
		added = weightOf(len(name))
		t.addLoad(s, added)
	}
	return added
}

// Changed implements [keyspace.Listener].
func (t *Table) Changed(changes []keyspace.Change, needs journal.Offset) {
	for _, c := range changes {
		if len(c.Name) <= maxName && t.load.Load() > 0 {
			s := t.shardOf(c.Name)
			s.mu.Lock()
			t.invalidate(s, c, needs)
			s.mu.Unlock()
		}
	}
	t.broadcast(changes, needs)
}

// invalidate posts under the shard's lock, so that a writer who finds no readers knows that they have been told.
func (t *Table) invalidate(s *shard, c keyspace.Change, needs journal.Offset) {
	readers := s.readers[string(c.Name)]
	if readers == nil {
		return
	}
	t.courier.invalidate(c.Name, readers, c.By, needs)
	delete(s.readers, string(c.Name))
	s.items -= len(readers)
	t.addLoad(s, -weightOf(len(c.Name)))
}

func (t *Table) addLoad(s *shard, weight int64) {
	s.load += weight
	t.load.Add(weight)
}

// Flushed implements [keyspace.Listener].
func (t *Table) Flushed(needs journal.Offset) {
	t.clear()
	for _, f := range t.followers.Members() {
		t.courier.send(f, &t.courier.everything, nil, needs)
	}
}

// clear is for when nobody can be adding a read.
func (t *Table) clear() {
	if t.load.Load() == 0 {
		return
	}
	for i := range t.shards {
		s := &t.shards[i]
		s.mu.Lock()
		t.addLoad(s, -s.load)
		s.readers, s.items = nil, 0
		s.mu.Unlock()
	}
}
