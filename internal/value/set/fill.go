package set

import (
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/members"
)

// A Filler makes a whole set faster than Add would. Each Start needs its Finish.
type Filler struct {
	set      Set
	sieve    value.Sieve
	sieved   bool // whether the sieve has heard of every member
	batch    members.Batch
	repeated bool
}

// Start begins to fill an empty cell, with about so many members if that is known.
func (f *Filler) Start(c *value.Cell, expected int) {
	*f = Filler{set: Of(c)}
	if expected > max(c.Limits.IntSetEntries, c.Limits.SetEntries) {
		f.set.becomeTable()
	}
}

// KeepOrder has a small set keep its members in the order added, even if all are integers. It comes before any Add.
func (f *Filler) KeepOrder() {
	f.set.startStrings()
	f.sieved = true
}

// Add adds a member.
func (f *Filler) Add(member []byte) {
	switch s := f.set; {
	case s.isTable():
		f.batch.Add(s.cell.Env, member, 0, false)
	case f.sieved && !f.sieve.Add(s.cell.Env, member):
		s.appendString(member)
	case !s.add(member):
		f.repeated = true
	}
}

// Finish reports whether the members were distinct. If not, the set is fit only to be freed.
func (f *Filler) Finish() bool {
	s := f.set
	distinct := !s.isTable() || s.table().Join(s.cell.Env, &f.batch)
	s.settle()
	return distinct && !f.repeated
}
