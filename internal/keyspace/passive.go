package keyspace

import (
	"bytes"
	"math"
	"sync"

	"github.com/sorrel-db/sorrel/internal/value"
)

// A passive keyspace is a replica's. It removes nothing for having expired, since its primary's next
// command may have run before the deadline. A Tx that Replays sees everything; any other is shown only what is live.

// SetPassive switches that on or off. It waits for a sweep that is under way, and for [Keyspace.WhileActive].
func (ks *Keyspace) SetPassive(on bool) {
	ks.active.Lock()
	defer ks.active.Unlock()
	s := &ks.sweeper
	s.mu.Lock()
	defer s.mu.Unlock()
	if ks.passive.Swap(on) && !on {
		ks.background.Go(s.sweep)
	}
}

// WhileActive runs a short step of writes that no client has asked for, unless the keyspace is passive or held. It reports whether it did.
func (ks *Keyspace) WhileActive(step func()) bool {
	ks.active.RLock()
	defer ks.active.RUnlock()
	if ks.passive.Load() || ks.held.Load() {
		return false
	}
	step()
	return true
}

// onlyHides reports whether what has expired must stay where it is.
func (tx *Tx) onlyHides() bool { return tx.ks.passive.Load() || !tx.Writes && tx.ks.held.Load() }

// lapse deals with the entry that was just found, whose deadline has passed. The caller holds the shard.
func (tx *Tx) lapse(d *database, pos position, e *entry) {
	if tx.onlyHides() {
		e.ref, tx.hidKey = 0, true
	} else {
		tx.expire(d, pos, e)
	}
}

// lapseParts is lapse for the parts of a value.
func (tx *Tx) lapseParts(k Key) {
	if tx.onlyHides() {
		tx.hidParts = true
	} else {
		tx.expireParts(k)
	}
}

// removeHidden makes way for a client of a writable replica to create a key that find has found missing.
func (tx *Tx) removeHidden(k Key) {
	d, pos := tx.ks.dbs[tx.dbOf(k)].Load(), k.position()
	if d == nil {
		return
	}
	tx.visit(pos.shard())
	if tx.search(d.part(pos), k, &tx.found); tx.found.exists() {
		tx.expire(d, pos, &tx.found)
	}
	tx.depart()
}

// hasHiddenParts reports whether an entry's value may have parts that a client must not see.
func (tx *Tx) hasHiddenParts(e *entry) bool {
	if !tx.hidParts {
		return false
	}
	due := e.partsDue(tx.heap)
	return due != 0 && due < tx.now
}

// hideParts is for a cell that is only read. A small value is cut down in a copy, and a large one's type skips what has lapsed.
func (tx *Tx) hideParts(c *value.Cell, kind value.Kind) {
	if c.Root != 0 {
		c.Lapsed = tx.now
		return
	}
	c.Packed = bytes.Clone(c.Packed)
	tx.ks.types[kind].Expire(c, tx.now, math.MaxInt, func([]byte) {})
}

// isHidden looks a key up afresh, and reports whether it has expired but stays.
func (tx *Tx) isHidden(k Key) bool {
	tx.forget()
	tx.find(k)
	return tx.hidKey
}

// SetHeld says whether keys must stay as they are unless a writer changes them. While they
// must, none is evicted, and one that has expired is hidden from readers instead of removed.
func (ks *Keyspace) SetHeld(held bool) {
	if ks.held.Store(held); !held {
		ks.sweeper.setAlarm()
	}
}

// chores returns the locks that the background holds while it expires, evicts or imports.
func (ks *Keyspace) chores() [3]tryLocker {
	return [...]tryLocker{&ks.active, &ks.sweeper.mu, &ks.limit.mu}
}

type tryLocker interface {
	sync.Locker
	TryLock() bool
}

// AwaitHold returns once the background's expiry, eviction and imports have noticed SetHeld.
func (ks *Keyspace) AwaitHold() {
	for _, chore := range ks.chores() {
		chore.Lock()
		defer chore.Unlock()
	}
}

// IsAtRest reports whether AwaitHold has nothing to wait for.
func (ks *Keyspace) IsAtRest() bool {
	for _, chore := range ks.chores() {
		if !chore.TryLock() {
			return false
		}
		chore.Unlock()
	}
	return true
}
