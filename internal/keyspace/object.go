package keyspace

import (
	"time"

	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/value"
)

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

// StringLength returns the length of a value that is a string.
func (o Object) StringLength() int { return len(o.e.content(o.tx.heap)) }

// Collection lends any other value, which must not be changed, until the transaction is next used.
func (o Object) Collection() *value.Cell { return o.tx.view(o.e) }
