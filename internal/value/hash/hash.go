// Package hash is the map from fields to values, in which each field may have a deadline.
//
// A small hash is packed in Redis's order: the fields with a deadline, earliest
// first, then the others as they were added. That costs two bytes, two more for
// each field and six for a deadline. A hash that outgrows the limits becomes, for
// good, a table of members: 12 to 14 bytes a field, and again six for a deadline.
// While any field has one, a [deadline.Index] of a byte a field finds those that
// are due. A heap of deadlines would find them exactly, but for 16 bytes each and
// a second owner of every item.
//
// Only Type.Expire compares a deadline with the time. The keyspace calls it
// before it hands out a hash that is due, so all else takes every field to be live, except on a replica.
package hash

import (
	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/members"
	"github.com/sorrel-db/sorrel/internal/value/packed"
)

// A Hash is a view of a cell, which may be empty.
type Hash struct{ cell *value.Cell }

// In returns the hash in a cell.
func In(c *value.Cell) Hash { return Hash{c} }

// A Field is a place in a hash, which may be vacant. It is valid until the hash changes.
type Field struct {
	Exists   bool
	Deadline clock.Time // or NoDeadline

	name []byte
	item members.Item // in a large hash

	// In a small hash:
	index, at int
	element   []byte // the value, encoded
	end       int
	text      *packed.Buffer
}

// Value lends the value of a field that exists, until the hash is next used.
func (f *Field) Value() []byte {
	if f.item.Ref != 0 {
		return valueOf(&f.item)
	}
	text, _ := packed.Text(f.element, f.text)
	return text
}

// Len returns the number of fields.
func (h Hash) Len() int {
	if h.isLarge() {
		return h.large().fields.Len()
	}
	return h.small().len()
}

// Find points f at the field with a name, which it borrows, and reports whether that exists.
func (h Hash) Find(name []byte, f *Field) bool {
	f.name, f.Deadline = name, NoDeadline
	if h.isLarge() {
		h.large().find(f)
	} else {
		h.small().find(f)
	}
	return f.Exists
}

// LookAhead comes before the use of names[i], where a command uses every step-th name in turn.
func (h Hash) LookAhead(names [][]byte, i, step int) {
	members.LookAhead(h.cell, names, i, step, value.ElementCost)
}

// Reserve announces that n fields are about to be set.
func (h Hash) Reserve(n int) {
	if n > h.cell.Limits.HashEntries && !h.isLarge() {
		h.enlarge()
	}
}

// Set gives a field a value and a deadline, and adds it if need be.
func (h Hash) Set(f *Field, text []byte, at clock.Time) {
	h.cell.Changed = true
	if !h.isLarge() {
		if h.small().admits(f, text) {
			h.small().set(f, text, at)
			return
		}
		h.enlarge()
		h.large().find(f)
	}
	h.large().set(f, text, at)
}

// Update is Set for a field that keeps its deadline and its place.
func (h Hash) Update(f *Field, text []byte) {
	if !h.isLarge() && f.Exists && h.small().admits(f, text) {
		h.small().replaceValue(f, text)
		return
	}
	h.Set(f, text, f.Deadline)
}

// SetDeadline changes the deadline of a field that exists.
func (h Hash) SetDeadline(f *Field, at clock.Time) {
	h.cell.Changed = true
	if !h.isLarge() {
		if len(h.cell.Packed)+maxGrowth <= value.MaxPacked {
			h.small().setDeadline(f, at)
			return
		}
		h.enlarge()
		h.large().find(f)
	}
	h.large().setDeadline(f, at)
}

// Remove takes out a field that exists.
func (h Hash) Remove(f *Field) {
	h.cell.Changed = true
	if h.isLarge() {
		h.large().remove(&f.item)
		h.large().settle()
	} else {
		h.small().remove(f)
	}
}

// NoteDeadlines records that a client has tried to use deadlines, from when on Redis
// has another name for the encoding. Nothing else shows it, so it does not count as a change.
func (h Hash) NoteDeadlines() {
	if len(h.cell.Packed) > 0 {
		h.small().setHeader(h.small().header() | extended)
	}
}

// A Visitor is lent a field's name and value. It must not change the hash.
type Visitor func(name, text []byte)

// Each visits every field.
func (h Hash) Each(visit Visitor) {
	if h.isLarge() {
		h.large().each(visit)
	} else {
		h.small().visit(h.small().pairs(), visit)
	}
}

// Scan visits about count fields from a cursor on, or all of a small hash, and returns the next cursor, or 0 at the end.
func (h Hash) Scan(cursor uint64, count int, visit Visitor) uint64 {
	if h.isLarge() {
		return h.large().fields.Scan(h.cell.Env, cursor, count, func(it *members.Item) {
			if h.large().shows(it) {
				visit(it.Name(), valueOf(it))
			}
		})
	}
	h.Each(visit)
	return 0
}

// Sample visits s.Size(h.Live()) fields, picked at random.
func (h Hash) Sample(s value.Sample, visit Visitor) {
	if h.cell.Lapsed != 0 {
		h.large().sampleLive(s, visit)
		return
	}
	if h.isLarge() {
		h.large().fields.Sample(h.cell.Env, s, func(it members.Item) { visit(it.Name(), valueOf(&it)) })
		return
	}
	s.Records(h.small().pairs(), pairSize, func(pair []byte) { h.small().visit(pair, visit) })
}

func (h Hash) isLarge() bool { return h.cell.Root != 0 }
func (h Hash) small() small  { return small{h.cell} }
