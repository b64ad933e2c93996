package keyspace

import (
	"bytes"
	"slices"
	"sync/atomic"
)

// A Watch notices whether any of some keys changes. Its zero value watches none.
type Watch struct {
	keys   []*watchedKey
	byID   map[uint64][]*watchedKey // nil while the keys are few
	bytes  int
	broken atomic.Bool
}

const (
	// maxSearchedWatches is the most keys among which a Watch finds one without an index.
	maxSearchedWatches = 16
	// watchOverhead is about the memory that a watched key takes beyond its name.
	watchOverhead = 200
)

// A watchedKey is a link in the list of a position's watches. Its shard guards the links.
type watchedKey struct {
	Key        // in its database
	watch      *Watch
	linked     bool
	hidden     bool // it had expired on a replica before it was watched
	prev, next *watchedKey
}

// Len returns how many keys are watched.
func (w *Watch) Len() int { return len(w.keys) }

// SizeWith returns about how much memory the watch would take if some keys were new to it.
func (w *Watch) SizeWith(keys []Key) int {
	size := w.bytes
	for _, k := range keys {
		size += watchOverhead + len(k.Name)
	}
	return size
}

// Break makes the watch fail, as a change would.
func (w *Watch) Break() { w.broken.Store(true) }

// Broken reports whether a key is known to have changed. Only [Tx.Verify] can say that none has.
func (w *Watch) Broken() bool { return w.broken.Load() }

// AppendKeys appends the watched keys, for the transaction that will ask about them.
func (w *Watch) AppendKeys(keys []Key) []Key {
	for _, k := range w.keys {
		keys = append(keys, k.Key)
	}
	return keys
}

func (w *Watch) has(k Key) bool {
	candidates := w.keys
	if w.byID != nil {
		candidates = w.byID[k.id]
	}
	return slices.ContainsFunc(candidates, func(c *watchedKey) bool { return c.id == k.id && bytes.Equal(c.Name, k.Name) })
}

func (w *Watch) add(k *watchedKey) {
	w.keys, w.bytes = append(w.keys, k), w.bytes+watchOverhead+len(k.Name)
	unindexed := w.keys[len(w.keys)-1:]
	if w.byID == nil {
		if len(w.keys) <= maxSearchedWatches {
			return
		}
		w.byID, unindexed = map[uint64][]*watchedKey{}, w.keys
	}
	for _, k := range unindexed {
		w.byID[k.id] = append(w.byID[k.id], k)
	}
}

// Watch adds a key to a watch.
func (tx *Tx) Watch(w *Watch, k Key) {
	tx.Spend(keyCost + len(k.Name))
	if k = k.In(tx.DB); w.has(k) {
		return
	}
	hidden := tx.isHidden(k) // a key that has expired already goes first, since its going is no change
	k.Name = bytes.Clone(k.Name)
	link := &watchedKey{Key: k, watch: w, linked: true, hidden: hidden}
	w.add(link)
	tx.ks.observers.Add(1)

	tx.visit(k.position().shard())
	s := &tx.ks.shards[k.position().shard()]
	if s.watches == nil {
		s.watches = map[position]*watchedKey{}
	}
	if link.next = s.watches[k.position()]; link.next != nil {
		link.next.prev = link
	}
	s.watches[k.position()] = link
	tx.depart()
}

// Verify reports whether no watched key has changed or expired. The transaction holds them all.
func (tx *Tx) Verify(w *Watch) bool {
	for _, k := range w.keys {
		if tx.isHidden(k.Key) && !k.hidden {
			w.broken.Store(true)
		}
	}
	tx.forget()
	return !w.Broken()
}

// Unwatch empties a watch. The transaction holds all of its keys, or no key at all.
func (tx *Tx) Unwatch(w *Watch) {
	if len(w.keys) == 0 && !w.Broken() {
		return
	}
	tx.Spend(len(w.keys) * keyCost)
	for _, k := range w.keys {
		tx.visit(k.position().shard())
		tx.ks.unlinkWatch(k)
		tx.depart()
	}
	w.keys, w.byID, w.bytes = nil, nil, 0
	w.broken.Store(false)
}

// DropWatch is Unwatch outside any transaction, for a watch that will not be used again.
func (ks *Keyspace) DropWatch(w *Watch) {
	ks.tidy(len(w.keys), func(i int) position { return w.keys[i].position() }, func(i int, _ *shard) { ks.unlinkWatch(w.keys[i]) })
}

func (ks *Keyspace) unlinkWatch(k *watchedKey) {
	if !k.linked {
		return
	}
	k.linked = false
	ks.observers.Add(-1)
	if k.next != nil {
		k.next.prev = k.prev
	}
	switch watches := ks.shards[k.position().shard()].watches; {
	case k.prev != nil:
		k.prev.next = k.next
	case k.next != nil:
		watches[k.position()] = k.next
	default:
		delete(watches, k.position())
	}
}

// breakWatch unlinks the key too, so that each watch costs the writers to a contended key only once.
func (ks *Keyspace) breakWatch(k *watchedKey) {
	k.watch.Break()
	ks.unlinkWatch(k)
}

// breakWatches is for a key that has changed. The caller holds the shard.
func (ks *Keyspace) breakWatches(db int, pos position, name []byte) {
	id := Key{id: uint64(pos)}.In(db).id
	for k := ks.shards[pos.shard()].watches[pos]; k != nil; k = k.next {
		if k.id == id && bytes.Equal(k.Name, name) {
			ks.breakWatch(k)
		}
	}
}

// breakWatchesOn is for a database that is about to hold the keys of next, which may be nil. The caller holds every shard.
func (tx *Tx) breakWatchesOn(db int, next *database) {
	if tx.ks.observers.Load() == 0 {
		return
	}
	has := func(d *database, k Key) bool {
		var e entry
		if d != nil {
			tx.search(d.part(k.position()), k, &e)
		}
		return e.exists()
	}
	for i := range tx.ks.shards {
		for _, k := range tx.ks.shards[i].watches {
			for ; k != nil; k = k.next {
				if tx.dbOf(k.Key) == db && (has(tx.ks.dbs[db].Load(), k.Key) || has(next, k.Key)) {
					tx.ks.breakWatch(k)
				}
			}
		}
	}
}
