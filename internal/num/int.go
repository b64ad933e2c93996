// Package num reads, adds and prints numbers exactly as Redis does.
//
// Redis increments fractions in C's long double, so its digits depend on the
// processor. [Extended] gives those of x86-64 everywhere, in integer arithmetic.
// Only conversions of unusual text, with many digits or a large exponent, go
// through math/big and allocate. A big.Float throughout would be shorter, but
// allocates for every sum and has neither subnormals nor overflow.
package num

import (
	"encoding/binary"
	"math"
)

// maxIntDigits is the length of the largest int64. So few digits cannot
// overflow a uint64, which leaves one range check for the end.
const maxIntDigits = 19

// ParseInt parses b if it is the canonical decimal form of an int64: no plus
// sign, leading zeros, "-0" or spaces. So printing the result gives b back.
func ParseInt(b []byte) (int64, bool) {
	var negative uint64
	if len(b) > 0 && b[0] == '-' {
		negative, b = 1, b[1:]
	}
	if len(b) == 0 || len(b) > maxIntDigits {
		return 0, false
	}
	if b[0] == '0' {
		return 0, len(b) == 1 && negative == 0
	}
	var n uint64
	for ; len(b) >= 8; b = b[8:] {
		digits, ok := eightDigits(binary.LittleEndian.Uint64(b))
		if !ok {
			return 0, false
		}
		n = n*1e8 + digits
	}
	for _, c := range b {
		if c -= '0'; c > 9 {
			return 0, false
		}
		n = n*10 + uint64(c)
	}
	if n > math.MaxInt64+negative {
		return 0, false
	}
	return int64(n ^ -negative + negative), true
}

// eightDigits converts eight ASCII digits at once, the first in w's low byte.
func eightDigits(w uint64) (uint64, bool) {
	const eachByte = 0x0101010101010101
	w ^= '0' * eachByte
	ok := (w|(w+6*eachByte))&(0xf0*eachByte) == 0
	// Each multiplication merges neighbours: into pairs, fours, then all eight.
	w = w * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	w = w * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return w * (10000<<32 + 1) >> 32, ok
}

// Add returns a+b, and reports false if that overflowed.
func Add(a, b int64) (sum int64, ok bool) {
	sum = a + b
	return sum, (sum < a) == (b < 0)
}

// A Buffer holds the text of any integer, and of all but huge fractions.
type Buffer [48]byte
