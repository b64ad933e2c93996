package hash

import (
	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/members"
	"github.com/sorrel-db/sorrel/internal/value/packed"
)

// Pack fills an empty cell with names and values, which come by turns. If the hash
// would not be small, or a name comes twice, it reports false and does nothing.
func Pack(c *value.Cell, pairs [][]byte) bool {
	size, longest := packed.Measure(pairs)
	s, fields := small{c}, len(pairs)/2
	if !s.holds(fields, longest, headerSize+size) || !c.AreDistinct(pairs, 2) {
		return false
	}
	size = packed.PutAll(c.Splice(0, 0, headerSize+size)[headerSize:], pairs)
	c.Packed = c.Packed[:headerSize+size]
	s.setHeader(fields)
	return true
}

// A Filler makes a whole hash faster than Set would. Each Start needs its Finish.
type Filler struct {
	hash     Hash
	sieve    value.Sieve
	batch    members.Batch
	repeated bool
}

// Start begins to fill an empty cell, with about so many fields if that is known.
func (f *Filler) Start(c *value.Cell, expected int) {
	*f = Filler{hash: In(c)}
	f.hash.Reserve(expected)
}

// Add adds a field, after any that have the same deadline.
func (f *Filler) Add(name, text []byte, at clock.Time) {
	h := f.hash
	if !h.isLarge() {
		field := Field{name: name}
		if f.repeated || f.sieve.Add(h.cell.Env, name) && h.Find(name, &field) {
			f.repeated = true
			return
		}
		if h.small().admits(&field, text) {
			h.small().add(&field, text, at)
			return
		}
		h.enlarge()
	}
	_, room := f.batch.Add(h.cell.Env, name, sizeWith(len(text), at), at != NoDeadline)
	if copy(room, text); at != NoDeadline {
		putDeadline(room[len(text):], at)
		h.large().timed++
	}
}

// add is set for a new field, which it puts last if the deadlines stay in order.
func (s small) add(f *Field, text []byte, at clock.Time) {
	timed := s.timed()
	if at == NoDeadline || timed == 0 || timed < s.len() || at < s.deadline(timed-1) {
		if at != NoDeadline {
			s.Spend(len(s.Packed))
		}
		s.set(f, text, at)
		return
	}
	putDeadline(s.Splice(s.pairsAt(), 0, deadlineSize), at)
	s.setTimed(timed + 1)
	pair := s.insert(packed.Size(f.name)+packed.Size(text), NoDeadline)
	packed.Put(pair[packed.Put(pair, f.name):], text)
}

// Finish reports whether the names were distinct. If not, the hash is fit only to be freed.
func (f *Filler) Finish() bool {
	if !f.hash.isLarge() {
		return !f.repeated
	}
	l := f.hash.large()
	distinct := l.fields.Join(l.Env, &f.batch)
	if l.dropIndex(); l.timed > 0 {
		for it := range l.fields.All(l.Env) {
			if it.Marked {
				l.schedule(it.Hash, deadlineOf(it))
			}
		}
	}
	l.settle()
	return distinct
}
