package set

import (
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/members"
	"github.com/sorrel-db/sorrel/internal/value/packed"
)

// Pack fills an empty cell with members, which keep their order. If the set
// would not be small, or a member comes twice, it reports false and does nothing.
func Pack(c *value.Cell, names [][]byte) bool {
	size, longest := packed.Measure(names)
	s := Of(c)
	if !s.holdsStrings(len(names), longest, stringsHeader+size) || !c.AreDistinct(names, 1) {
		return false
	}
	s.startStrings()
	size = packed.PutAll(c.Splice(stringsHeader, 0, size), names)
	c.Packed = c.Packed[:stringsHeader+size]
	s.strings().setLen(len(names))
	return true
}

// PackInts is Pack for one or more integers, which are distinct and ascend.
func PackInts(c *value.Cell, numbers []int64) bool {
	shift := max(shiftFor(numbers[0]), shiftFor(numbers[len(numbers)-1]))
	if !Of(c).holdsInts(len(numbers), shift) {
		return false
	}
	c.Splice(0, 0, intsHeader+len(numbers)<<shift)[0] = shift
	to := Of(c).ints()
	for i, n := range numbers {
		to.put(i, n)
	}
	return true
}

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
