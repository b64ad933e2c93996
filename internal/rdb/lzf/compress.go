package lzf

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

const (
	tableBits = 12
	minMatch  = 4 // the format allows three, which gain next to nothing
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
	return dst[:len(dst)+c.compress(dst[len(dst):cap(dst)], src, base)]
}

// compress returns the size of the stream that it puts in out.
//
// Most input is records of one shape, in which a match is ended by a byte that varies, and
// the same distances come round again. So each step first tries the distance of the match
// before last, one byte on. Unlike a look in the table, that succeeds in a pattern that the processor learns.
func (c *Compressor) compress(out, src []byte, base uint32) (size int) {
	out, src = slices.Clip(out), slices.Clip(src) // which frees two registers
	done, distance, earlier := 0, 1, 1
	for at := 0; at+1+minMatch <= len(src); {
		ahead := (*[1 + minMatch]byte)(src[at : at+1+minMatch])
		from := at + 1 - earlier
		if binary.LittleEndian.Uint32(ahead[1:]) != fourAt(src, from) {
			four := binary.LittleEndian.Uint32(ahead[:])
			slot := &c.seen[four*0x9E3779B1>>(32-tableBits)]
			from, *slot = int(int32(*slot-base)), base+uint32(at)
			// A forgotten place is negative, as often as not, so it is masked rather than tested.
			if fourAt(src, from&^(from>>63)) != four || at-from > window {
				at += 1 + (at-done)>>5 // hurry through what does not compress
				continue
			}
		} else if at++; from > 0 && src[from-1] == ahead[0] {
			at, from = at-1, from-1 // the byte did not vary after all
		}
		distance, earlier = at-from, distance

		switch literals := at - done; {
		case literals == 0:
		case literals <= overshoot && done+overshoot <= len(src):
			run := (*[1 + overshoot]byte)(out[size : size+1+overshoot])
			run[0], *(*block)(run[1:]) = byte(literals-1), block(src[done:done+overshoot])
			size += 1 + literals
		default:
			size += putLiterals(out[size:], src[done:at])
		}

		length := minMatch + overshoot
		if at+length <= len(src) {
			length = minMatch + commonStart((*block)(src[at+minMatch:at+length]), (*block)(src[from+minMatch:from+length]))
		}
		if length == minMatch+overshoot {
			length = commonPrefix(src[at:min(at+maxMatch, len(src))], src[from:])
		}
		size += putMatch((*[3]byte)(out[size:size+3]), length, distance)
		at += length
		done = at
	}
	return size + putLiterals(out[size:], src[done:])
}

func fourAt(b []byte, at int) uint32 { return binary.LittleEndian.Uint32(b[at : at+4]) }

// commonStart is commonPrefix for two blocks, without a loop.
func commonStart(a, b *block) int {
	if diff := binary.LittleEndian.Uint64(a[:]) ^ binary.LittleEndian.Uint64(b[:]); diff != 0 {
		return bits.TrailingZeros64(diff) >> 3
	}
	return 8 + bits.TrailingZeros64(binary.LittleEndian.Uint64(a[8:])^binary.LittleEndian.Uint64(b[8:]))>>3
}

// commonPrefix needs b to be no shorter than a.
//
//go:noinline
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

// putLiterals, like commonPrefix, is kept out of line so as to leave the registers to the usual case.
//
//go:noinline
func putLiterals(out, literals []byte) (size int) {
	for len(literals) > 0 {
		n := copy(out[size+1:], literals[:min(len(literals), maxLiteral)])
		out[size] = byte(n - 1)
		size, literals = size+1+n, literals[n:]
	}
	return size
}

func putMatch(out *[3]byte, length, distance int) (size int) {
	length, distance = length-2, distance-1
	if length < 7 {
		out[0], out[1] = byte(length<<5|distance>>8), byte(distance)
		return 2
	}
	out[0], out[1], out[2] = byte(7<<5|distance>>8), byte(length-7), byte(distance)
	return 3
}
