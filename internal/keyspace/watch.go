package keyspace

import (
	"bytes"
	"slices"
	"sync/atomic"
)

// A Watch notices whether any of some keys changes. Its zero value watches none.
type Watch struct {
	keys    []*watchedKey
	byID    map[uint64][]*watchedKey // of the first so many keys, once they are many and one has had to be sought
	indexed int
	bytes   int
	broken  atomic.Bool
}

const (
	// maxSearchedWatches is the most keys among which a Watch finds one without an index.
	maxSearchedWatches = 16
	// watchOverhead is about the memory that a watched key takes beyond its name.
	watchOverhead = 200
	// A Tx keeps so many links for later watches, with room for names of up to maxSpareName bytes.
	maxSpareLinks, maxSpareName = 256, 128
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
	if len(w.keys) > maxSearchedWatches {
		w.extendIndex()
		candidates = w.byID[k.id]
	}
	return slices.ContainsFunc(candidates, func(c *watchedKey) bool { return c.id == k.id && bytes.Equal(c.Name, k.Name) })
}

func (w *Watch) extendIndex() {
	if w.byID == nil {
		w.byID = make(map[uint64][]*watchedKey, len(w.keys))
	}
	for _, k := range w.keys[w.indexed:] {
		w.byID[k.id] = append(w.byID[k.id], k)
	}
	w.indexed = len(w.keys)
}

// Watch adds a key to a watch.
func (tx *Tx) Watch(w *Watch, k Key) {
	tx.Spend(keyCost + len(k.Name))
	if k = k.In(tx.DB); tx.mayBeWatched(w, k) {
		if tx.Spend((len(w.keys) - w.indexed) * keyCost); w.has(k) {
			return
		}
	}
	hidden := tx.isHidden(k) // a key that has expired already goes first, since its going is no change
	link := tx.newLink()
	k.Name = append(link.Name[:0], k.Name...)
	*link = watchedKey{Key: k, watch: w, linked: true, hidden: hidden}
	w.keys, w.bytes = append(w.keys, link), w.bytes+watchOverhead+len(k.Name)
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

// mayBeWatched spares most keys a search of the watch: until that is broken, all of its keys are linked.
func (tx *Tx) mayBeWatched(w *Watch, k Key) bool {
	tx.visit(k.position().shard())
	defer tx.depart()
	return w.Broken() || tx.ks.shards[k.position().shard()].watches[k.position()] != nil
}

func (tx *Tx) newLink() *watchedKey {
	last := len(tx.spareLinks) - 1
	if last < 0 {
		return new(watchedKey)
	}
	link := tx.spareLinks[last]
	tx.spareLinks = slices.Delete(tx.spareLinks, last, last+1)
	return link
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
		if len(tx.spareLinks) < maxSpareLinks && cap(k.Name) <= maxSpareName {
			*k = watchedKey{Key: k.Key}
			tx.spareLinks = append(tx.spareLinks, k)
		}
	}
	if clear(w.keys); cap(w.keys) > maxSearchedWatches {
		w.keys = nil
	}
	w.keys, w.byID, w.indexed, w.bytes = w.keys[:0], nil, 0, 0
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
