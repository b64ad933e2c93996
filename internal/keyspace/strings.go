package keyspace

import (
	"math"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/value"
)

// MaxLength is the longest that a name or a string can be.
const MaxLength = math.MaxInt32

// String returns a key's string for a client to see, and whether the key exists.
func (tx *Tx) String(k Key) (s []byte, found bool, err error) {
	return tx.stringOf(tx.count(tx.use(k)))
}

// StringToUpdate is String for a command that only reads in order to write, which counts as no hit or miss.
func (tx *Tx) StringToUpdate(k Key) (s []byte, found bool, err error) {
	return tx.stringOf(tx.use(k))
}

func (tx *Tx) stringOf(e *entry) ([]byte, bool, error) {
	switch {
	case !e.exists():
		return nil, false, nil
	case e.kind() != value.String:
		return nil, true, ErrWrongType
	}
	return e.content(tx.heap), true, nil
}

// Lend returns the string that a key holds, which has at least [mem.MinLoan] bytes,
// as a chunk that outlives the transaction. Writes to the key leave it as it is.
func (tx *Tx) Lend(k Key) buffer.Chunk {
	x := tx.find(k).extent()
	return buffer.Borrow(tx.heap, x.ref, int(x.len))
}

// unshare gives the key that was just found a value that can be changed in place.
func (tx *Tx) unshare(k Key, e *entry) {
	if x := e.extent(); x.isLent(tx.heap) {
		tx.Spend(int(x.len))
		own := newExtent(tx.cache, int(x.len), int(x.capacity))
		copy(own.bytes(tx.heap), x.bytes(tx.heap))
		tx.putExtent(k, e.traits()&valueTraits, own, e.expiry())
	}
}

// SetString replaces whatever a key holds. An expiry that has passed deletes it instead.
func (tx *Tx) SetString(k Key, s []byte, expiry Expiry) {
	if tx.notifies() && !tx.Passed(expiry) && tx.Exists(k) {
		tx.announceOverwrite(k, value.String)
	}
	tx.UpdateString(k, s, expiry)
}

// UpdateString is SetString for a value that follows from the old one, such as a counter's, and so does not overwrite it.
func (tx *Tx) UpdateString(k Key, s []byte, expiry Expiry) {
	if tx.Passed(expiry) {
		tx.Delete(k)
		tx.ks.expired.Add(1)
		return
	}
	tx.Spend(len(s))
	e := tx.use(k)
	if expiry == KeepExpiry {
		expiry = e.expiry()
	}
	if e.exists() && e.traits()&valueTraits == traits(value.String) && len(e.payload()) == len(s) && e.expiry() == expiry {
		copy(e.payload(), s) // nothing else about the key changes
	} else {
		tx.announceIfNew(k, e)
		replaced := e.holdings()
		tx.putBytes(k, traits(value.String), s, expiry)
		tx.freeRoot(replaced)
	}
	tx.effects.set(tx.dbOf(k), k.Name, s, expiry)
	tx.changed(k)
}

// SetFloat is UpdateString for the text of a floating-point sum. Only its encoding tells it apart.
func (tx *Tx) SetFloat(k Key, text []byte, expiry Expiry) {
	tx.UpdateString(k, text, expiry)
	if e := tx.find(k); e.exists() {
		e.b[0] |= byte(floating)
	}
}

// BuildString replaces whatever a key holds by the length bytes that fill writes,
// and drops its expiry. Borrowed slices, the key's own too, stay valid while fill runs.
// The result must depend only on the request and the keys.
func (tx *Tx) BuildString(k Key, length int, fill func([]byte)) {
	tx.Spend(length)
	e := tx.use(k)
	tx.announceIfNew(k, e)
	tx.announceOverwrite(k, value.String)
	replaced := e.holdings()
	x := newExtent(tx.cache, length, length)
	fill(x.bytes(tx.heap))
	if t := traits(value.String) | edited; length <= maxInline {
		tx.putBytes(k, t, x.bytes(tx.heap), NoExpiry)
		x.free(tx.cache)
	} else {
		tx.putExtent(k, t, x, NoExpiry)
	}
	tx.freeRoot(replaced)
	tx.effects.repeatRequest()
	tx.changed(k)
}

// EditString returns a key's string to be changed in place, after creating it or
// padding it with zeros to at least the given length. The key must not hold another
// kind of value, and the change must depend only on the request and the keys.
// The handler calls [Tx.Edited] unless the string ends up as it was.
func (tx *Tx) EditString(k Key, length int) []byte {
	e := tx.use(k)
	var old []byte
	if e.exists() {
		tx.unshare(k, e)
		old = e.content(tx.heap)
	}
	if length > len(old) || !e.exists() {
		tx.announceIfNew(k, e)
		tx.growString(k, old, length)
	}
	e.b[0] |= byte(edited)
	tx.effects.repeatRequest()
	return e.content(tx.heap)
}

func (tx *Tx) growString(k Key, old []byte, length int) {
	e := tx.find(k)
	if length <= maxInline {
		var grown [maxInline]byte
		copy(grown[:], old)
		tx.putBytes(k, traits(value.String), grown[:length], e.expiry())
		return
	}
	tx.Spend(length - len(old))
	x := e.extent()
	if length > int(x.capacity) {
		// Spare room makes a run of appends linear. A new string gets none, as most never grow.
		tx.Spend(len(old))
		x = newExtent(tx.cache, length, max(length, len(old)+len(old)/4))
		copy(x.bytes(tx.heap), old)
	}
	x.len = uint32(length)
	clear(x.bytes(tx.heap)[len(old):])
	tx.putExtent(k, traits(value.String), x, e.expiry())
}
