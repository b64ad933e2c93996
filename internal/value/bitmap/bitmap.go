// Package bitmap treats a byte string as an array of bits, numbered as in Redis:
// bit 0 is the most significant of the first byte.
//
// Reads see zeros past the end of the string. Nothing here grows a string or
// allocates: before a write, the caller makes it long enough.
//
// Bulk work goes through four kernels, which count, scan, merge and tally. Each
// has a portable form that takes a word at a time, and on amd64 a vector form
// that takes most of the input first. The runtime cannot preempt assembly, so it
// is given a bounded chunk at a time. The purego build tag leaves it out.
package bitmap

import "math/bits"

// Get returns the bit at an offset.
func Get(b []byte, offset uint64) bool {
	return offset/8 < uint64(len(b)) && b[offset/8]&bitMask(offset) != 0
}

// Set changes the bit at an offset within b, and returns what it was.
func Set(b []byte, offset uint64, bit bool) (old bool) {
	c, mask := &b[offset/8], bitMask(offset)
	old = *c&mask != 0
	if old != bit {
		*c ^= mask
	}
	return old
}

// Count returns how many bits of b are set from offset start up to, but not
// including, offset end.
func Count(b []byte, start, end uint64) uint64 {
	b, head, tail := cover(b, start, end)
	if len(b) == 0 {
		return 0
	}
	outside := bits.OnesCount8(b[0]&^head) + bits.OnesCount8(b[len(b)-1]&^tail)
	return countOnes(b) - uint64(outside)
}

// First returns the offset of the first bit with the given value from offset
// start up to, but not including, offset end. It looks only within b.
func First(b []byte, bit bool, start, end uint64) (offset uint64, found bool) {
	b, head, _ := cover(b, start, end)
	if len(b) == 0 {
		return 0, false
	}
	var filler byte // a byte without the wanted bit
	if !bit {
		filler = 0xff
	}
	at, wanted := 0, (b[0]^filler)&head
	if wanted == 0 {
		if at = 1 + runLength(b[1:], filler); at == len(b) {
			return 0, false
		}
		wanted = b[at] ^ filler
	}
	if offset = (start/8+uint64(at))*8 + uint64(bits.LeadingZeros8(wanted)); offset >= end {
		return 0, false
	}
	return offset, true
}

func bitMask(offset uint64) byte { return 0x80 >> (offset % 8) }

// cover returns the bytes of b that hold a range of bits, with masks that drop
// the bits before the range from the first, and those after it from the last.
func cover(b []byte, start, end uint64) (covering []byte, head, tail byte) {
	end = min(end, uint64(len(b))*8)
	if start >= end {
		return nil, 0, 0
	}
	return b[start/8 : (end+7)/8], 0xff >> (start % 8), 0xff << (-end % 8)
}
