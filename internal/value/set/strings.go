package set

import (
	"encoding/binary"
	"math/rand/v2"

	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/packed"
)

// strings is a tag, a count in two bytes, and packed elements. The count
// suffices because fewer than 65,536 distinct elements fit in [value.MaxPacked].
type strings []byte

const (
	stringsTag    = 0xFF // not a shift
	stringsHeader = 3
)

func (s Set) strings() strings { return s.cell.Packed }

func (p strings) len() int         { return int(binary.LittleEndian.Uint16(p[1:])) }
func (p strings) setLen(n int)     { binary.LittleEndian.PutUint16(p[1:], uint16(n)) }
func (p strings) elements() []byte { return p[stringsHeader:] }

// findString returns where a member's element is. Its size is 0 if there is none.
func (s Set) findString(member []byte) (at, size int) {
	var needle packed.Needle
	needle.Set(member)
	p := s.strings()
	s.cell.Spend(len(p))
	at, size = needle.Find(p.elements())
	return stringsHeader + at, size
}

// appendString adds a new member to a set of strings, which may then be a table.
func (s Set) appendString(member []byte) {
	p, size := s.strings(), packed.Size(member)
	if !s.holdsStrings(p.len()+1, len(member), len(p)+size) {
		s.becomeTable()
		s.addToTable(member)
		return
	}
	p.setLen(p.len() + 1)
	packed.Put(s.cell.Splice(len(p), 0, size), member)
}

func (s Set) holdsStrings(count, longest, size int) bool {
	return count <= s.cell.Limits.SetEntries && longest <= s.cell.Limits.SetValue && size <= value.MaxPacked
}

func (s Set) removeStringAt(at, size int) {
	s.strings().setLen(s.strings().len() - 1)
	s.cell.Splice(at, size, 0)
}

// randomOffset returns where a random element is.
func (p strings) randomOffset() int {
	at := stringsHeader
	for range rand.IntN(p.len()) {
		at += packed.Skip(p[at:])
	}
	return at
}

func (s Set) sampleStrings(sample value.Sample, visit func(member []byte)) {
	lend := func(element []byte) {
		text, _ := packed.Text(element, &s.cell.Text)
		visit(text)
	}
	if p := s.strings(); sample.Count == 1 {
		lend(p[p.randomOffset():])
	} else {
		sample.Records(p.elements(), packed.Skip, lend)
	}
}
