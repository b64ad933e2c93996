package rdb

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/sorrel-db/sorrel/internal/num"
)

// A listpack is its size(4), its count(2), its elements and a last byte. An element
// is a tag, content, and their length written backwards.
const (
	listpackHeader = 6
	packEnd        = 0xFF           // of a listpack, a ziplist or a zipmap
	uncounted      = math.MaxUint16 // a count too large for the header

	// A tag below these is an integer of seven bits.
	tagString6  = 0x80
	tagInt13    = 0xC0
	tagString12 = 0xE0
	tagString32 = 0xF0
	tagInt16    = 0xF1
	tagInt24    = 0xF2
	tagInt32    = 0xF3
	tagInt64    = 0xF4
)

// A Listpack builds the run of elements in which Redis keeps a small collection, or a node of a large one.
// The zero value is empty.
type Listpack struct {
	b     []byte
	count int
}

// Reset empties the listpack, and keeps its memory.
func (l *Listpack) Reset() { l.b, l.count = l.b[:0], 0 }

// Len returns the number of elements.
func (l *Listpack) Len() int { return l.count }

// Size returns the length of [Listpack.Bytes].
func (l *Listpack) Size() int { return max(len(l.b), listpackHeader) + 1 }

// Bytes returns the listpack, to be written as a string. It is valid until the next change.
func (l *Listpack) Bytes() []byte {
	b := append(l.Open(), packEnd)
	binary.LittleEndian.PutUint32(b, uint32(len(b)))
	binary.LittleEndian.PutUint16(b[4:], uint16(min(l.count, uncounted)))
	l.b = b[:len(b)-1]
	return b
}

// Open returns the listpack so far, for a caller that appends many elements itself and then calls Close.
func (l *Listpack) Open() []byte {
	if len(l.b) == 0 {
		return append(l.b, make([]byte, listpackHeader)...)
	}
	return l.b
}

// Close takes back what Open gave, with so many more elements.
func (l *Listpack) Close(b []byte, added int) { l.b, l.count = b, l.count+added }

// Add appends an element, in binary if it spells an integer.
func (l *Listpack) Add(s []byte) { l.Close(AppendElement(l.Open(), s), 1) }

// AddInt appends an integer.
func (l *Listpack) AddInt(n int64) { l.Close(AppendIntElement(l.Open(), n), 1) }

// AddEach is Add for elements of one length, which lie one after another.
func (l *Listpack) AddEach(all []byte, length int) {
	count := len(all) / length
	b := l.Open()
	if length < 1<<6 {
		b, all = appendShortTexts(b, all, length)
	}
	for ; len(all) > 0; all = all[length:] {
		b = AppendElement(b, all[:length])
	}
	l.Close(b, count)
}

// appendShortTexts copies elements in whole blocks, which overshoot them. It returns
// the rest, from the first that may be an integer or is too near the end.
func appendShortTexts(b, all []byte, length int) (_, rest []byte) {
	const blockSize = 16
	type block = [blockSize]byte
	end, at := len(b), 0
	b = slices.Grow(b, len(all)/length*(length+2)+blockSize)
	b = b[:cap(b)]
	for ; at+length+blockSize <= len(all) && all[at] > '9'; at, end = at+length, end+length+2 {
		b[end] = tagString6 | byte(length)
		for i := 0; i < length; i += blockSize {
			*(*block)(b[end+1+i : end+1+i+blockSize]) = block(all[at+i : at+i+blockSize])
		}
		b[end+1+length] = byte(1 + length)
	}
	return b[:end], all[at:]
}

// AppendElement appends an element to an open listpack, in binary if it spells an integer.
func AppendElement(b, s []byte) []byte {
	if startsLikeInt(s) {
		if n, ok := num.ParseInt(s); ok {
			return AppendIntElement(b, n)
		}
	}
	start := len(b)
	switch n := len(s); {
	case n < 1<<6:
		return append(append(append(b, tagString6|byte(n)), s...), byte(1+n))
	case n < 1<<12:
		b = append(b, tagString12|byte(n>>8), byte(n))
	default:
		b = binary.LittleEndian.AppendUint32(append(b, tagString32), uint32(n))
	}
	b = append(b, s...)
	return appendBackLength(b, len(b)-start)
}

// AppendIntElement appends an integer to an open listpack.
func AppendIntElement(b []byte, n int64) []byte {
	if uint64(n) < tagString6 {
		return append(b, byte(n), 1)
	}
	return appendWideInt(b, n)
}

func appendWideInt(b []byte, n int64) []byte {
	switch width := 1 + bits.Len64(uint64(n^n>>63)); {
	case width <= 13:
		return append(b, tagInt13|byte(n>>8)&0x1F, byte(n), 2)
	case width <= 16:
		return append(b, tagInt16, byte(n), byte(n>>8), 3)
	case width <= 24:
		return append(b, tagInt24, byte(n), byte(n>>8), byte(n>>16), 4)
	case width <= 32:
		return append(binary.LittleEndian.AppendUint32(append(b, tagInt32), uint32(n)), 5)
	}
	return append(binary.LittleEndian.AppendUint64(append(b, tagInt64), uint64(n)), 9)
}

// backLengthSize returns how many bytes repeat an element's size, seven bits to each.
func backLengthSize(size int) int { return (bits.Len(uint(size)) + 6) / 7 }

func appendBackLength(dst []byte, size int) []byte {
	shift := 7 * (backLengthSize(size) - 1)
	dst = append(dst, byte(size>>shift))
	for shift -= 7; shift >= 0; shift -= 7 {
		dst = append(dst, byte(size>>shift)|0x80)
	}
	return dst
}
