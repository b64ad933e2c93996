package set

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/sorrel-db/sorrel/internal/value"
)

// ints is a sorted array. In a cell it follows a byte with its shift.
type ints struct {
	b     []byte
	shift uint8 // the logarithm of a number's width in bytes
}

const intsHeader = 1

func (s Set) ints() ints {
	if len(s.cell.Packed) == 0 {
		return ints{}
	}
	return ints{s.cell.Packed[intsHeader:], s.cell.Packed[0] & 3}
}

// shiftFor returns the least shift that holds n.
func shiftFor(n int64) uint8 { return uint8(bits.Len(uint(bits.Len64(uint64(n^n>>63)) / 8))) }

func (a ints) len() int { return len(a.b) >> a.shift }

func (a ints) at(i int) int64 {
	switch a.shift {
	case 0:
		return int64(int8(a.b[i]))
	case 1:
		return int64(int16(binary.LittleEndian.Uint16(a.b[2*i:])))
	case 2:
		return int64(int32(binary.LittleEndian.Uint32(a.b[4*i:])))
	}
	return int64(binary.LittleEndian.Uint64(a.b[8*i:]))
}

func (a ints) put(i int, n int64) {
	switch a.shift {
	case 0:
		a.b[i] = byte(n)
	case 1:
		binary.LittleEndian.PutUint16(a.b[2*i:], uint16(n))
	case 2:
		binary.LittleEndian.PutUint32(a.b[4*i:], uint32(n))
	default:
		binary.LittleEndian.PutUint64(a.b[8*i:], uint64(n))
	}
}

// search returns the index that n has, or would have.
func (a ints) search(n int64) (index int, found bool) {
	size := a.len()
	if size == 0 || a.at(size-1) < n {
		return size, false
	}
	for size > 1 {
		half := size / 2
		// A mask in place of a branch, which would be mispredicted half of the time.
		_, below := bits.Sub64(uint64(a.at(index+half-1))^1<<63, uint64(n)^1<<63, 0)
		index += half & -int(below)
		size -= half
	}
	return index, a.at(index) == n
}

func (a ints) contains(n int64) bool {
	_, found := a.search(n)
	return found
}

// skipTo drops the numbers below n, and reports whether n is next. It is for asking about ascending numbers.
func (a *ints) skipTo(n int64) bool {
	const near = 4
	index := 0
	for index < a.len() && a.at(index) < n {
		if index++; index == near {
			index, _ = a.search(n)
		}
	}
	a.b = a.b[index<<a.shift:]
	return len(a.b) > 0 && a.at(0) == n
}

// addInt adds to a set of integers, which may then be a table.
func (s Set) addInt(n int64) bool {
	numbers := s.ints()
	index, found := numbers.search(n)
	if found {
		return false
	}
	count, shift := numbers.len(), max(numbers.shift, shiftFor(n))
	if !s.holdsInts(count+1, shift) {
		s.becomeTable()
		return s.addToTable(s.format(n))
	}
	if count == 0 || shift > numbers.shift {
		s.widen(shift)
	}
	if index < count {
		s.cell.Spend((count - index) << shift)
	}
	ints{s.cell.Splice(intsHeader+index<<shift, 0, 1<<shift), shift}.put(0, n)
	return true
}

func (s Set) holdsInts(count int, shift uint8) bool {
	return count <= s.cell.Limits.IntSetEntries && intsHeader+count<<shift <= value.MaxPacked
}

// mergeInts adds sorted numbers to a set of integers, unless the result might not be one.
func (s Set) mergeInts(added ints) bool {
	count, shift := s.ints().len(), max(s.ints().shift, added.shift)
	total := count + added.len()
	if total == count || !s.holdsInts(total, shift) {
		return total == count
	}
	if count == 0 || shift > s.ints().shift {
		s.widen(shift)
	}
	s.cell.Spend(total * value.ElementCost)
	// The old numbers move up, and the merged ones follow them from the start.
	s.cell.Splice(intsHeader, 0, added.len()<<shift)
	numbers, old, merged := s.ints(), added.len(), 0
	for next := 0; old < total || next < added.len(); merged++ {
		a, b := int64(math.MaxInt64), int64(math.MaxInt64)
		if old < total {
			a = numbers.at(old)
		}
		if next < added.len() {
			b = added.at(next)
		}
		if numbers.put(merged, min(a, b)); a <= b {
			old++
		}
		if b <= a {
			next++
		}
	}
	s.cell.Splice(intsHeader+merged<<shift, (total-merged)<<shift, 0)
	return true
}

func (s Set) widen(shift uint8) {
	count, oldShift, size := s.ints().len(), s.ints().shift, len(s.cell.Packed)
	s.cell.Splice(size, 0, intsHeader+count<<shift-size)
	s.cell.Packed[0] = shift
	wide := s.ints()
	for i := count - 1; i >= 0; i-- {
		wide.put(i, ints{wide.b, oldShift}.at(i))
	}
}

func (s Set) removeIntAt(index int) {
	shift := s.ints().shift
	s.cell.Spend(len(s.cell.Packed))
	s.cell.Splice(intsHeader+index<<shift, 1<<shift, 0)
}
