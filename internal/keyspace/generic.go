package keyspace

import (
	"encoding/binary"
	"time"

	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value"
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

// An Object describes a key. It is valid until the transaction next names a key.
type Object struct {
	tx *Tx
	e  *entry
}

// Inspect looks at a key without that counting as a use of it, and reports whether it exists.
func (tx *Tx) Inspect(k Key) (Object, bool) {
	tx.count(tx.find(k))
	return tx.InspectUncounted(k)
}

// InspectUnannounced is Inspect for a look whose miss is counted, but is no event.
func (tx *Tx) InspectUnannounced(k Key) (Object, bool) {
	if !tx.find(k).exists() {
		tx.Lookups.Misses++
		return tx.InspectUncounted(k)
	}
	return tx.Inspect(k)
}

// InspectUncounted is Inspect for a look that counts as no hit or miss either.
func (tx *Tx) InspectUncounted(k Key) (Object, bool) {
	e := tx.find(k)
	tx.forget()
	return Object{tx, e}, e.exists()
}

// Kind returns the type of the value.
func (o Object) Kind() value.Kind { return o.e.kind() }

// Expiry returns when the key goes.
func (o Object) Expiry() Expiry { return o.e.expiry() }

// Idle returns how long ago the key was used. It fails if the policy counts frequency instead.
func (o Object) Idle() (time.Duration, bool) {
	return o.e.usage().idle(o.tx.now), !o.tx.usage.CountsUses()
}

// Frequency returns the logarithmic count of the key's uses. It fails unless the policy asks for one.
func (o Object) Frequency() (int, bool) {
	return o.tx.usage.count(o.e.usage(), o.tx.now), o.tx.usage.CountsUses()
}

// Bytes returns the memory that the key takes, with its slot in the table.
func (o Object) Bytes() int {
	const slot = 8
	size := slot + mem.BlockSize(len(o.e.b)) + int(o.e.extent().capacity)
	if o.e.traits().isCollection(rooted) {
		size += o.tx.ks.types[o.Kind()].Bytes(o.tx.view(o.e))
	}
	return size
}

// Encoding returns the name that Redis has for the way it would store the value.
func (o Object) Encoding() string {
	if o.Kind() != value.String {
		return o.tx.ks.types[o.Kind()].Encoding(o.tx.view(o.e))
	}
	const maxEmbedded = 41 // name and value together
	text := o.e.content(o.tx.heap)
	_, isInt := num.ParseInt(text)
	switch {
	case o.e.traits()&edited != 0:
		return "raw"
	case isInt && o.e.traits()&floating == 0:
		return "int"
	case len(o.e.name())+len(text) <= maxEmbedded:
		return "embstr"
	}
	return "raw"
}
