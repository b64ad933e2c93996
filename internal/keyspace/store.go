package keyspace

import (
	"bytes"

	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/notify"
)

// find returns the entry of a declared key, which may not exist. It removes
// whatever has expired. The result is valid until the next find of another key.
func (tx *Tx) find(k Key) *entry {
	e := &tx.found
	if k.is(tx.foundKey) {
		return e
	}
	if tx.ahead != nil {
		tx.prefetchNext()
	}
	tx.foundKey, e.ref = k, 0
	d := tx.ks.dbs[tx.dbOf(k)].Load()
	if d == nil {
		return e
	}
	if d.cut.Load() != nil && (tx.Writes || !tx.locked) {
		tx.preserve(k)
	}
	pos := k.position()
	p := d.part(pos)
	tx.visit(pos.shard())
	ref, known := tx.hinted(p, pos.hash())
	if known && ref != 0 {
		e.load(tx.heap, ref)
		known = bytes.Equal(e.name(), k.Name)
	}
	if !known {
		tx.search(p, k, e)
	}
	if !e.exists() || e.traits()&(volatile|timed) == 0 {
		tx.depart()
		return e
	}

	if e.expiredAt(tx.now) && !tx.Replays {
		tx.lapse(d, pos, e)
	}
	tx.depart()
	if due := e.partsDue(tx.heap); due != 0 && due < tx.now && !tx.Replays {
		tx.lapseParts(k)
	}
	return e
}

func (tx *Tx) search(p *part, k Key, e *entry) {
	for _, slot := range p.table.Find(tx.heap, k.position().hash()) {
		if e.load(tx.heap, slot.Ref()); bytes.Equal(e.name(), k.Name) {
			return
		}
	}
	e.ref = 0
}

// use is find for a command that counts as a use of the key.
func (tx *Tx) use(k Key) *entry {
	known := k.is(tx.foundKey)
	e := tx.find(k)
	if !known && e.exists() {
		// Most uses change nothing, and leave the cache line clean.
		if next := tx.usage.next(e.usage(), tx.now); next != e.usage() && !tx.NoTouch {
			e.setUsage(next)
		}
	}
	return e
}

// count notes a hit or a miss of the key that was just found.
func (tx *Tx) count(e *entry) *entry {
	if e.exists() {
		tx.Lookups.Hits++
	} else {
		tx.miss()
	}
	return e
}

func (tx *Tx) miss() {
	tx.Lookups.Misses++
	tx.Announce(notify.KeyMiss, tx.foundKey)
}

// forget ends the validity of the last find.
func (tx *Tx) forget() { tx.foundKey.id, tx.hidKey, tx.hidParts = ^uint64(0), false, false }

// put gives a key a payload and an expiry. The payload may be the key's own, or
// another entry's. Whatever the old payload pointed to is left to the caller.
func (tx *Tx) put(k Key, value traits, payload []byte, expiry Expiry) {
	e := tx.find(k)
	if tx.hidKey && !e.exists() {
		tx.removeHidden(k)
	}
	oldRef, oldSize, oldExpiry, wasTimed := e.ref, len(e.b), e.expiry(), e.isTimed()
	t, nameAt := layOut(value, len(k.Name), len(payload), expiry)
	payloadAt := nameAt + len(k.Name)
	size := payloadAt + len(payload)
	if !e.exists() || e.kind() != t.kind() {
		tx.stirred = true
		tx.ks.noteKind(t.kind())
	}

	if e.exists() && nameAt == e.nameAt && (size == oldSize || mem.BlockSize(size) == mem.BlockSize(oldSize)) {
		e.b = tx.heap.Bytes(e.ref, size)
	} else {
		usage := tx.usage.first(tx.now)
		if e.exists() {
			usage = e.usage()
		}
		ref := tx.cache.Alloc(size)
		e.ref, e.b, e.nameAt, e.payloadAt = ref, tx.heap.Bytes(ref, size), nameAt, payloadAt
		e.setUsage(usage)
		copy(e.name(), k.Name)
	}
	e.writeHeader(t, expiry)
	copy(e.payload(), payload)

	if e.ref != oldRef || expiry != oldExpiry || t.isCollection(timed) != wasTimed {
		tx.link(k, oldRef, oldExpiry, wasTimed, e)
	}
	if oldRef != 0 && oldRef != e.ref {
		tx.cache.Free(oldRef, oldSize)
	}
}

// putBytes is put for a copy of content of any length. It frees the extent that it replaces, but not a root.
func (tx *Tx) putBytes(k Key, t traits, content []byte, expiry Expiry) {
	old := tx.find(k).extent()
	if len(content) <= maxInline {
		tx.put(k, t, content, expiry)
		old.free(tx.cache)
		return
	}
	x := extent{old.ref, uint32(len(content)), old.capacity}
	if int(old.capacity) != mem.BlockSize(len(content)) || old.isLent(tx.heap) {
		x = newExtent(tx.cache, len(content), len(content))
	}
	copy(x.bytes(tx.heap), content)
	tx.putExtent(k, t, x, expiry)
}

// putExtent is putBytes for content that is in an extent, which may be the one that the key has.
func (tx *Tx) putExtent(k Key, t traits, x extent, expiry Expiry) {
	old, payload := tx.find(k).extent(), x.encode()
	tx.put(k, t|external, payload[:], expiry)
	if old.ref != x.ref {
		old.free(tx.cache)
	}
}

// link brings the table and the deadlines up to date with an entry.
func (tx *Tx) link(k Key, oldRef mem.Ref, oldExpiry Expiry, wasTimed bool, e *entry) {
	pos := k.position()
	tx.visit(pos.shard())
	d := tx.ks.writable(tx.dbOf(k))
	p := d.part(pos)
	if oldRef == 0 {
		tx.ks.headcount.drop()
	}
	if oldRef != e.ref {
		p.replace(tx.cache, pos.hash(), oldRef, e.ref, d.growth)
	}
	timed, expiry := oneIf(e.isTimed())-oneIf(wasTimed), e.expiry()
	p.timed += timed
	if d.racks != nil {
		tx.noteInRack(d, pos, int(oneIf(oldRef == 0)), timed, oldExpiry, expiry)
	}
	if expiry != oldExpiry {
		p.recount(oldExpiry, expiry)
		if expiry != NoExpiry && (oldExpiry == NoExpiry || expiry < oldExpiry) {
			tx.schedule(d, pos, expiry.Time())
		}
	}
	tx.fitDeadlines(p, pos)
	tx.depart()
}

// remove takes out a key that exists, and leaves whatever its payload points to to the caller.
func (tx *Tx) remove(k Key) {
	e := tx.find(k)
	tx.stirred = true
	tx.visit(k.position().shard())
	tx.unlink(tx.ks.dbs[tx.dbOf(k)].Load(), k.position(), e)
	tx.depart()
}

// unlink is remove for a caller that holds the shard.
func (tx *Tx) unlink(d *database, pos position, e *entry) {
	p, ref := d.part(pos), e.ref
	expiry, timed := e.expiry(), oneIf(e.isTimed())
	p.recount(expiry, NoExpiry)
	p.timed -= timed
	tx.ks.headcount.drop()
	tx.cache.Free(ref, len(e.b))
	e.ref = 0
	p.replace(tx.cache, pos.hash(), ref, 0, d.growth)
	if d.racks != nil {
		tx.noteInRack(d, pos, -1, -timed, expiry, NoExpiry)
	}
	tx.fitDeadlines(p, pos)
}

func oneIf(b bool) int32 {
	if b {
		return 1
	}
	return 0
}
