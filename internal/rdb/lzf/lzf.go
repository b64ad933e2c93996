// Package lzf is the compression of strings in RDB.
//
// A stream is a series of runs. A first byte below 32 is followed by that many
// literal bytes and one more. Any other holds a length in its top three bits,
// which a further byte extends if they are all set, and with the byte after that a
// distance: the run repeats length+2 bytes from distance+1 back.
package lzf

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"slices"
)

const (
	maxLiteral = 32
	maxMatch   = 2 + 7 + 255
	window     = 1 << 13
	tableBits  = 12

	// MaxRatio bounds how many times longer than a stream its content can be.
	MaxRatio = maxMatch / 3
)

// A Compressor is ready as its zero value. Its output depends on nothing but its input.
type Compressor struct {
	// seen holds base plus where four bytes were last met, by their hash. Moving
	// base past an input forgets it, so that a short one does not pay to clear the table.
	seen [1 << tableBits]uint32
	base uint32
}

// Append appends a stream that holds src, which must be under 2 GB.
func (c *Compressor) Append(dst, src []byte) []byte {
	if c.base > math.MaxInt32-2*window {
		*c = Compressor{}
	}
	base := c.base + window + 1
	c.base = base + uint32(len(src))
	done := 0
	for at := 0; at+4 <= len(src); {
		four := binary.LittleEndian.Uint32(src[at:])
		slot := &c.seen[four*0x9E3779B1>>(32-tableBits)]
		distance := base + uint32(at) - *slot
		*slot = base + uint32(at)
		if distance > window || binary.LittleEndian.Uint32(src[at-int(distance):]) != four {
			at += 1 + (at-done)>>5 // hurry through what does not compress
			continue
		}
		length := commonPrefix(src[at:min(at+maxMatch, len(src))], src[at-int(distance):])
		dst = appendMatch(appendLiterals(dst, src[done:at]), length, int(distance))
		at += length
		done = at
	}
	return appendLiterals(dst, src[done:])
}

// commonPrefix needs b to be no shorter than a.
func commonPrefix(a, b []byte) int {
	n := 0
	for ; n+8 <= len(a); n += 8 {
		if diff := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); diff != 0 {
			return n + bits.TrailingZeros64(diff)/8
		}
	}
	for n < len(a) && a[n] == b[n] {
		n++
	}
	return n
}

func appendLiterals(dst, literals []byte) []byte {
	for len(literals) > 0 {
		n := min(len(literals), maxLiteral)
		dst = append(append(dst, byte(n-1)), literals[:n]...)
		literals = literals[n:]
	}
	return dst
}

func appendMatch(dst []byte, length, distance int) []byte {
	length, distance = length-2, distance-1
	if length < 7 {
		return append(dst, byte(length<<5|distance>>8), byte(distance))
	}
	return append(dst, byte(7<<5|distance>>8), byte(length-7), byte(distance))
}

// ErrCorrupt means that a stream is malformed, or its content is not of the stated size.
var ErrCorrupt = errors.New("damaged LZF data")

// Expand appends the size bytes that a stream holds. It may write to all of dst's spare capacity.
func Expand(dst, src []byte, size int) ([]byte, error) {
	if size/MaxRatio > len(src) {
		return dst, ErrCorrupt
	}
	// Short runs are copied as blocks of a fixed size, which may overshoot.
	dst = slices.Grow(dst, size+maxLiteral)
	out, at := dst[len(dst):len(dst)+size+maxLiteral], 0
	for i := 0; i < len(src); {
		first := int(src[i])
		i++
		if first < maxLiteral {
			length := first + 1
			switch {
			case length > len(src)-i || length > size-at:
				return dst, ErrCorrupt
			case len(src)-i >= maxLiteral:
				*(*[16]byte)(out[at:]) = [16]byte(src[i:])
				*(*[16]byte)(out[at+16:]) = [16]byte(src[i+16:])
			default:
				copy(out[at:], src[i:i+length])
			}
			i, at = i+length, at+length
			continue
		}
		length := first>>5 + 2
		if first>>5 == 7 && i < len(src) {
			length += int(src[i])
			i++
		}
		if i == len(src) {
			return dst, ErrCorrupt
		}
		from := at - 1 - (first&31<<8 | int(src[i]))
		i++
		if from < 0 || length > size-at {
			return dst, ErrCorrupt
		}
		if length <= 16 && length <= at-from {
			*(*[16]byte)(out[at:]) = [16]byte(out[from:])
			at += length
			continue
		}
		// A run may overlap itself, and then doubles with each copy.
		for end := at + length; at < end; {
			at += copy(out[at:end], out[from:at])
		}
	}
	if at != size {
		return dst, ErrCorrupt
	}
	return dst[:len(dst)+size], nil
}
