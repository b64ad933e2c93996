// Package set is the set of strings.
//
// A set has one of three encodings, and leaves it when Redis would, since the
// order of replies shows which it has. It never goes back to a smaller one.
//
//   - Integers are sorted, each in as many bytes as the widest needs: 1, 2, 4 or 8.
//   - A few short strings are packed in the order added, at a byte beyond each.
//   - All others are a [members.Table], at 12 to 13 bytes beyond each.
//
// A large set as pages of packed members would need no slots, and a third of that
// overhead. But a lookup would scan a page, each split would hash its members
// again, and the algebra could not skip a member by its hash alone.
package set

import (
	"iter"

	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/members"
	"github.com/sorrel-db/sorrel/internal/value/packed"
)

// A Set is a view of a cell. A member that it lends is valid until the set's next use.
type Set struct{ cell *value.Cell }

// Of returns the set in a cell, which may be empty.
func Of(c *value.Cell) Set { return Set{c} }

// Type returns what the keyspace needs to know of sets.
func Type() *value.Type {
	return &value.Type{
		Kind: value.Set,
		Encoding: func(c *value.Cell) string {
			return [...]string{asInts: "intset", asStrings: "listpack", asTable: "hashtable"}[Of(c).encoding()]
		},
		Bytes: func(c *value.Cell) int { return mem.SizeOf[members.Table]() + Of(c).table().Bytes(c.Env) },
		Clone: func(c *value.Cell) mem.Ref {
			root, twin := mem.New[members.Table](c.Mem)
			Of(c).table().CopyTo(c.Env, twin)
			return root
		},
		Format:   savedAs,
		Save:     save,
		Freeze:   freeze,
		Relocate: relocate,
		Free:     func(c *value.Cell) { freeTable(c.Env, c.Root) },
	}
}

type encoding int

const (
	asInts encoding = iota // also that of an empty cell
	asStrings
	asTable
)

func (s Set) encoding() encoding {
	switch {
	case s.cell.Root != 0:
		return asTable
	case len(s.cell.Packed) > 0 && s.cell.Packed[0] == stringsTag:
		return asStrings
	}
	return asInts
}

func (s Set) table() *members.Table { return mem.At[members.Table](s.cell.Heap, s.cell.Root) }

// Len returns the number of members.
func (s Set) Len() int {
	switch s.encoding() {
	case asTable:
		return s.table().Len()
	case asStrings:
		return s.strings().len()
	default:
		return s.ints().len()
	}
}

// Contains reports whether a string is a member.
func (s Set) Contains(member []byte) bool {
	switch s.encoding() {
	case asTable:
		var it members.Item
		return s.table().Find(s.cell.Env, member, &it)
	case asStrings:
		_, size := s.findString(member)
		return size > 0
	default:
		n, isInt := num.ParseInt(member)
		return isInt && s.ints().contains(n)
	}
}

// Prefetching yields names that are about to be looked up, having begun to load their members.
func (s Set) Prefetching(names [][]byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for i, name := range names {
			if members.LookAhead(s.cell, names, i, 1, value.ElementCost); !yield(name) {
				return
			}
		}
	}
}

// All yields the members, and charges for the work. The set must not change meanwhile.
func (s Set) All() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) { s.each(yield) }
}

func (s Set) each(yield func([]byte) bool) {
	switch s.encoding() {
	case asTable:
		s.table().Names(s.cell.Env, yield)
	case asStrings:
		s.cell.Spend(len(s.cell.Packed))
		for rest := s.strings().elements(); len(rest) > 0; {
			text, size := packed.Text(rest, &s.cell.Text)
			if rest = rest[size:]; !yield(text) {
				return
			}
		}
	default:
		numbers := s.ints()
		s.cell.Spend(numbers.len() * value.ElementCost)
		for i := range numbers.len() {
			if !yield(s.format(numbers.at(i))) {
				return
			}
		}
	}
}

func (s Set) format(n int64) []byte { return num.AppendInt(s.cell.Text[:0], n) }

// Scan visits about count members from a cursor on, and returns the next
// cursor, or 0 at the end. A small set is visited whole, whatever the cursor.
func (s Set) Scan(cursor uint64, count int, visit func(member []byte)) uint64 {
	if s.encoding() == asTable {
		return s.table().Scan(s.cell.Env, cursor, count, func(it *members.Item) { visit(it.Name()) })
	}
	for member := range s.All() {
		visit(member)
	}
	return 0
}

// Sample visits sample.Size(s.Len()) members, picked at random.
func (s Set) Sample(sample value.Sample, visit func(member []byte)) {
	switch s.encoding() {
	case asTable:
		s.table().Sample(s.cell.Env, sample, func(it members.Item) { visit(it.Name()) })
	case asStrings:
		s.sampleStrings(sample, visit)
	default:
		numbers := s.ints()
		sample.Indexes(numbers.len(), func(i int) { visit(s.format(numbers.at(i))) })
	}
}
