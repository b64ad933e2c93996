// Package packed encodes strings one after another, for small collections and the pages of large ones.
//
// An element is a tag byte and its content. A string of digits takes half a byte
// for each, which is as dense as a binary integer and needs no division to
// print. A string has only one encoding, so equal elements are equal bytes.
package packed

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
)

const (
	// A tag below digitsTag is the length of the bytes that follow.
	digitsTag = 0xD0 // plus the number of digits
	mediumTag = 0xFE // a length of two bytes follows
	longTag   = 0xFF // a length of four bytes follows

	minDigits, maxDigits = 2, 32
)

// A Buffer is room for the text of an element that is not stored as text.
type Buffer [maxDigits]byte

func isDigits(s []byte) bool {
	if len(s) < minDigits || len(s) > maxDigits {
		return false
	}
	for _, b := range s {
		if b-'0' > 9 {
			return false
		}
	}
	return true
}

// Size returns how many bytes a string takes.
func Size(s []byte) int {
	switch {
	case isDigits(s):
		return 1 + (len(s)+1)/2
	case len(s) < digitsTag:
		return 1 + len(s)
	case len(s) <= 0xFFFF:
		return 3 + len(s)
	}
	return 5 + len(s)
}

// Put encodes a string at the start of dst, and returns its Size.
func Put(dst, s []byte) int {
	switch {
	case isDigits(s):
		dst[0] = digitsTag + byte(len(s))
		for i := range len(s) / 2 {
			dst[1+i] = s[2*i]<<4 | s[2*i+1]&0xF
		}
		if len(s)%2 == 1 {
			dst[1+len(s)/2] = s[len(s)-1] << 4
		}
		return 1 + (len(s)+1)/2
	case len(s) < digitsTag:
		dst[0] = byte(len(s))
		return 1 + copy(dst[1:], s)
	case len(s) <= 0xFFFF:
		dst[0] = mediumTag
		binary.LittleEndian.PutUint16(dst[1:], uint16(len(s)))
		return 3 + copy(dst[3:], s)
	}
	dst[0] = longTag
	binary.LittleEndian.PutUint32(dst[1:], uint32(len(s)))
	return 5 + copy(dst[5:], s)
}

// Measure returns no less than the size of some strings together, and the length of the longest.
func Measure(all [][]byte) (size, longest int) {
	for _, s := range all {
		size, longest = size+len(s), max(longest, len(s))
	}
	if longest < digitsTag {
		return size + len(all), longest
	}
	return size + 5*len(all), longest
}

// PutAll encodes strings one after another at the start of dst, and returns their size.
func PutAll(dst []byte, all [][]byte) (size int) {
	for _, s := range all {
		size += Put(dst[size:], s)
	}
	return size
}

// Skip returns the size of the element at the start of b.
func Skip(b []byte) int {
	switch tag := int(b[0]); {
	case tag < digitsTag:
		return 1 + tag
	case tag < mediumTag:
		return (tag - digitsTag + 3) / 2
	}
	return skipLong(b)
}

func skipLong(b []byte) int {
	if b[0] == mediumTag {
		return 3 + int(binary.LittleEndian.Uint16(b[1:]))
	}
	return 5 + int(binary.LittleEndian.Uint32(b[1:]))
}

// Text returns the element at the start of b, as a slice of b or of buf, and its size.
func Text(b []byte, buf *Buffer) (text []byte, size int) {
	if tag := int(b[0]); tag < digitsTag {
		return b[1 : 1+tag], 1 + tag
	}
	return decode(b, buf)
}

func decode(b []byte, buf *Buffer) (text []byte, size int) {
	size = Skip(b)
	switch b[0] {
	case mediumTag:
		return b[3:size], size
	case longTag:
		return b[5:size], size
	}
	hex.Encode(buf[:], b[1:size])
	return buf[:b[0]-digitsTag], size
}

// A Needle is a string made ready to be compared with elements, which need not be decoded.
type Needle struct {
	text   []byte
	size   int
	digits [1 + maxDigits/2]byte // the encoding, if the text is digits
}

// Set makes the needle stand for a string, which it borrows.
func (n *Needle) Set(s []byte) {
	n.text, n.size, n.digits[0] = s, Size(s), 0
	if isDigits(s) {
		Put(n.digits[:], s)
	}
}

// Is reports whether the needle equals an element, which is given without what follows it.
func (n *Needle) Is(element []byte) bool { return len(element) == n.size && n.isOfSameSize(element) }

func (n *Needle) isOfSameSize(element []byte) bool {
	want := n.text
	if n.digits[0] != 0 {
		want = n.digits[:n.size]
	} else if element[0]-digitsTag <= maxDigits {
		return false
	}
	// Similar strings tend to differ at the end.
	return len(want) == 0 || element[n.size-1] == want[len(want)-1] && bytes.Equal(element[n.size-len(want):], want)
}

// Find returns where the needle is among elements that lie one after another, and its size, which is 0 if it is not there.
func (n *Needle) Find(b []byte) (at, size int) {
	tag, last := n.digits[0], byte(0)
	switch size = n.size; {
	case tag != 0:
		last = n.digits[size-1]
	case len(n.text) >= digitsTag:
		return n.findLong(b)
	case len(n.text) > 0:
		tag, last = byte(len(n.text)), n.text[len(n.text)-1]
	}
	for at < len(b) {
		// Elements tend to be alike, so the processor can guess this step without waiting for the tag.
		if b[at] != tag {
			at += Skip(b[at:])
			continue
		}
		if b[at+size-1] == last && n.isOfSameSize(b[at:at+size]) {
			return at, size
		}
		at += size
	}
	return 0, 0
}

func (n *Needle) findLong(b []byte) (at, size int) {
	for ; at < len(b); at += size {
		if size = Skip(b[at:]); n.Is(b[at : at+size]) {
			return at, size
		}
	}
	return 0, 0
}
