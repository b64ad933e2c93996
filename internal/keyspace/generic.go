package keyspace

import (
	"encoding/binary"

	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// ErrWrongType is the answer when a key holds another kind of value than a command works on.
const ErrWrongType = resp.Error("WRONGTYPE Operation against a key holding the wrong kind of value")

// Exists reports whether a key exists, for a write that depends on it.
func (tx *Tx) Exists(k Key) bool { return tx.use(k).exists() }

// Touch counts as a read of a key, and reports whether it exists.
func (tx *Tx) Touch(k Key) bool { return tx.count(tx.use(k)).exists() }

// Delete removes a key, and reports whether it existed.
func (tx *Tx) Delete(k Key) bool { return tx.Discard(k, notify.Del) }

// Discard is Delete for a reason that has an event of its own, such as eviction.
func (tx *Tx) Discard(k Key, why notify.Event) bool {
	e := tx.find(k)
	if !e.exists() {
		return false
	}
	held := e.holdings()
	tx.remove(k)
	tx.free(held)
	tx.effects.delete(tx.dbOf(k), k.Name)
	tx.changed(k)
	tx.Announce(why, k)
	if why == notify.Expired {
		tx.ks.expired.Add(1)
	}
	return true
}

// Rename moves a key that exists, with its expiry, over a different one. It never copies a long value.
func (tx *Tx) Rename(from, to Key) {
	source := *tx.use(from)
	tx.announceRename(from, to)
	tx.announceOverwrite(to, source.kind())
	replaced := tx.find(to).holdings()
	tx.put(to, source.traits()&valueTraits, source.barePayload(), source.expiry())
	tx.find(to).setUsage(source.usage())
	tx.scheduleParts(to)
	tx.free(replaced)
	tx.remove(from)
	tx.effects.repeatRequest()
	tx.changed(from)
	tx.changed(to)
}

// Copy duplicates a key that exists, with its expiry, over a different one.
func (tx *Tx) Copy(from, to Key) {
	source := *tx.use(from)
	content := source.content(tx.heap)
	tx.Spend(len(content))
	if source.traits().isCollection(rooted) {
		cell, t := tx.view(&source), tx.ks.types[source.kind()]
		tx.Spend(rootCost * t.Bytes(cell))
		content = append(binary.LittleEndian.AppendUint64(nil, uint64(t.Clone(cell))), content[refSize:]...)
	}
	tx.Announce(notify.New, to)
	tx.Announce(notify.CopyTo, to)
	tx.announceOverwrite(to, source.kind())
	replaced := tx.find(to).holdings()
	tx.putBytes(to, source.traits()&valueTraits&^external, content, source.expiry())
	tx.scheduleParts(to)
	tx.freeRoot(replaced)
	tx.stirred = true
	tx.find(to).setUsage(tx.usage.first(tx.now))
	tx.effects.repeatRequest()
	tx.changed(to)
}
