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

// Append appends a stream that holds src, which must be under 2 GB. It may write to all of dst's spare capacity.
func (c *Compressor) Append(dst, src []byte) []byte {
	if c.base > math.MaxInt32-2*window {
		*c = Compressor{}
	}
	base := c.base + window + 1
	c.base = base + uint32(len(src))
	dst = slices.Grow(dst, len(src)+len(src)/maxLiteral+1+overshoot) // a match saves what its literals' first byte costs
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
		switch literals, end := at-done, len(dst); {
		case literals == 0:
		case literals <= overshoot && done+overshoot <= len(src):
			*(*block)(dst[end+1 : end+1+overshoot]) = block(src[done:])
			dst = dst[:end+1+literals]
			dst[end] = byte(literals - 1)
		default:
			dst = appendLiterals(dst, src[done:at])
		}
		length := 4 + commonPrefix(src[at+4:min(at+maxMatch, len(src))], src[at+4-int(distance):])
		dst = appendMatch(dst, length, int(distance))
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
	dst = slices.Grow(dst, size+overshoot)
	if expand(dst[len(dst):len(dst)+size+overshoot], src) != size {
		return dst, ErrCorrupt
	}
	return dst[:len(dst)+size], nil
}

// A short run is copied as one block, which may overshoot its end.
type block = [overshoot]byte

const overshoot = 16

// expand returns the size of a stream's content, or -1 if it is malformed or reaches the last block of out.
func expand(out, src []byte) int {
	out, src = slices.Clip(out), slices.Clip(src) // which frees two registers
	i, at := 0, 0
	for i+1 < len(src) {
		first := int(src[i])
		if i++; first < maxLiteral {
			length := first + 1
			switch {
			case i+length > len(src) || at+length+overshoot > len(out):
				return -1
			case length <= overshoot && i+overshoot <= len(src):
				*(*block)(out[at : at+overshoot]) = block(src[i : i+overshoot])
			default:
				copy(out[at:], src[i:i+length])
			}
			i, at = i+length, at+length
			continue
		}
		length := first>>5 + 2
		if first>>5 == 7 {
			length += int(src[i])
			if i++; i == len(src) {
				return -1
			}
		}
		from := at - 1 - (first&31<<8 | int(src[i]))
		switch {
		case from < 0 || at+length+overshoot > len(out):
			return -1
		case length <= overshoot && from+length <= at:
			*(*block)(out[at : at+overshoot]) = block(out[from : from+overshoot])
		default:
			repeat(out[from:at+length], at-from)
		}
		i, at = i+1, at+length
	}
	if i < len(src) {
		return -1 // no run is a single byte
	}
	return at
}

// repeat fills b with its first n bytes, which double with each copy.
func repeat(b []byte, n int) {
	for n < len(b) {
		n += copy(b[n:], b[:n])
	}
}
