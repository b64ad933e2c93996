package keyspace

import (
	"time"

	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// A Kind is a type of value.
type Kind uint8

// The kinds of value.
const (
	KindString Kind = iota
)

// String returns the name that TYPE gives the kind.
func (k Kind) String() string { return [...]string{KindString: "string"}[k] }

// ErrWrongType is the answer when a key holds another kind of value than a command works on.
const ErrWrongType = resp.Error("WRONGTYPE Operation against a key holding the wrong kind of value")

// Exists reports whether a key exists, for a write that depends on it.
func (tx *Tx) Exists(k Key) bool { return tx.use(k).exists() }

// Touch counts as a read of a key, and reports whether it exists.
func (tx *Tx) Touch(k Key) bool { return tx.count(tx.use(k)).exists() }

// Delete removes a key, and reports whether it existed.
func (tx *Tx) Delete(k Key) bool {
	e := tx.find(k)
	if !e.exists() {
		return false
	}
	value := e.extent()
	tx.remove(k)
	value.free(tx.cache)
	tx.effects.delete(tx.dbOf(k), k.Name)
	return true
}

// Rename moves a key that exists, with its expiry, over a different one. It never copies a long value.
func (tx *Tx) Rename(from, to Key) {
	source := *tx.use(from)
	replaced := tx.find(to).extent()
	tx.put(to, source.traits()&valueTraits, source.payload(), source.expiry())
	tx.find(to).setUsage(source.usage())
	replaced.free(tx.cache)
	tx.remove(from)
	tx.effects.repeatRequest()
}

// Copy duplicates a key that exists, with its expiry, over a different one.
func (tx *Tx) Copy(from, to Key) {
	source := *tx.use(from)
	value := source.value(tx.heap)
	tx.Spend(len(value))
	tx.putBytes(to, source.traits()&valueTraits&^external, value, source.expiry())
	tx.find(to).setUsage(tx.usage.first(tx.now))
	tx.effects.repeatRequest()
}

// An Object describes a key. It is valid until the transaction next names a key.
type Object struct {
	tx *Tx
	e  *entry
}

// Inspect looks at a key without that counting as a use of it, and reports whether it exists.
func (tx *Tx) Inspect(k Key) (Object, bool) {
	e := tx.count(tx.find(k))
	tx.forget()
	return Object{tx, e}, e.exists()
}

// Kind returns the type of the value.
func (o Object) Kind() Kind { return o.e.kind() }

// Expiry returns when the key goes.
func (o Object) Expiry() Expiry { return o.e.expiry() }

// Idle returns how long ago the key was used. It fails if the policy counts frequency instead.
func (o Object) Idle() (time.Duration, bool) {
	return o.e.usage().idle(o.tx.now), !o.tx.usage.Frequency
}

// Frequency returns the logarithmic count of the key's uses. It fails unless the policy asks for one.
func (o Object) Frequency() (int, bool) {
	return o.tx.usage.count(o.e.usage(), o.tx.now), o.tx.usage.Frequency
}

// Bytes returns the memory that the key takes, with its slot in the table.
func (o Object) Bytes() int {
	const slot = 8
	return slot + mem.BlockSize(len(o.e.b)) + int(o.e.extent().capacity)
}

// Encoding returns the name that Redis has for the way it would store the value.
func (o Object) Encoding() string {
	const maxEmbedded = 41 // name and value together
	value := o.e.value(o.tx.heap)
	_, isInt := num.ParseInt(value)
	switch {
	case o.e.traits()&edited != 0:
		return "raw"
	case isInt && o.e.traits()&floating == 0:
		return "int"
	case len(o.e.name())+len(value) <= maxEmbedded:
		return "embstr"
	}
	return "raw"
}
