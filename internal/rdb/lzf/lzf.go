// Package lzf is the compression of strings in RDB.
//
// A stream is a series of runs. A first byte below 32 is followed by that many
// literal bytes and one more. Any other holds a length in its top three bits,
// which a further byte extends if they are all set, and with the byte after that a
// distance: the run repeats length+2 bytes from distance+1 back.
package lzf

import (
	"errors"
	"slices"
)

const (
	maxLiteral = 32
	maxMatch   = 2 + 7 + 255
	window     = 1 << 13

	// MaxRatio bounds how many times longer than a stream its content can be.
	MaxRatio = maxMatch / 3
)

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
