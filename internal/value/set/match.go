package set

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/packed"
)

// addMatching adds the members of source that all of the others have, if present
// is set, or else that none has. They must be new to the set.
func (s Set) addMatching(source Set, others []Set, present bool) {
	switch {
	case source.isInts() && every(others, Set.isInts):
		s.addMatchingInts(source.ints(), others, present)
	case source.isIndexable() && every(others, Set.isIndexable):
		s.addMatchingStrings(source, others, present)
	default:
		for member := range source.All() {
			if matches(member, others, present) {
				s.addNew(member)
			}
		}
	}
}

func matches(member []byte, sets []Set, present bool) bool {
	for _, s := range sets {
		if s.cell.Spend(value.ElementCost + len(member)); s.Contains(member) != present {
			return false
		}
	}
	return true
}

func (s Set) addMatchingInts(numbers ints, others []Set, present bool) {
	rests := make([]ints, 0, 8)
	for _, other := range others {
		rests = append(rests, other.ints())
	}
	s.cell.Spend(numbers.len() * (1 + len(others)) * value.ElementCost)
	for i := range numbers.len() {
		n, matched := numbers.at(i), 0
		for matched < len(rests) && rests[matched].skipTo(n) == present {
			matched++
		}
		if matched == len(rests) {
			s.addNumber(n)
		}
	}
}

// addMatchingStrings looks at the others before it adds anything, so the set may be one of them.
func (s Set) addMatchingStrings(source Set, others []Set, present bool) {
	var dropped [maxIndexed]bool
	elements := source.strings().elements()
	for _, other := range others {
		s.cell.Spend(len(elements) + len(other.strings()) + (source.Len()+other.Len())*value.ElementCost)
		var x index
		x.fill(other.strings())
		for i, rest := 0, elements; len(rest) > 0; i++ {
			size := packed.Skip(rest)
			dropped[i] = dropped[i] || x.has(rest[:size]) != present
			rest = rest[size:]
		}
	}
	s.cell.Spend(len(elements))
	for i := 0; len(elements) > 0; i++ {
		text, size := packed.Text(elements, &source.cell.Text)
		if elements = elements[size:]; !dropped[i] {
			s.addNew(text)
		}
	}
}

const (
	indexBits  = 9
	maxIndexed = 1 << indexBits / 2
)

// An index is a passing hash table of packed strings, which spares the algebra a scan
// for each member. Its hash need not be secret: at worst, a lookup is that scan.
type index struct {
	of      strings
	offsets [1 << indexBits]uint16 // 0 is a gap
}

func (s Set) isIndexable() bool {
	return s.encoding() == asStrings && s.strings().len() <= maxIndexed && len(s.strings()) <= math.MaxUint16
}

func homeOf(element []byte) uint {
	const golden = 0x9E3779B97F4A7C15
	var word uint64
	if n := len(element); n >= 8 {
		word = binary.LittleEndian.Uint64(element)*golden ^ binary.BigEndian.Uint64(element[n-8:])
	} else {
		for _, b := range element {
			word = word<<8 | uint64(b)
		}
	}
	return uint(word * golden >> (64 - indexBits))
}

func (x *index) fill(p strings) {
	x.of = p
	for at := stringsHeader; at < len(p); {
		size := packed.Skip(p[at:])
		i := homeOf(p[at : at+size])
		for x.offsets[i] != 0 {
			i = (i + 1) % (1 << indexBits)
		}
		x.offsets[i] = uint16(at)
		at += size
	}
}

// has relies on an element stating its own size, so that none is a prefix of another.
func (x *index) has(element []byte) bool {
	for i := homeOf(element); x.offsets[i] != 0; i = (i + 1) % (1 << indexBits) {
		if bytes.HasPrefix(x.of[x.offsets[i]:], element) {
			return true
		}
	}
	return false
}
