package num

import (
	"encoding/binary"
	"math/bits"
)

const (
	nineDigits = 100_000_000 // the least number that has so many
	asciiZeros = 0x3030303030303030
)

// AppendInt is strconv.AppendInt in base ten, in a fraction of the time. It may
// write to as many as seven bytes of dst's capacity beyond the result.
func AppendInt(dst []byte, n int64) []byte {
	if n < 0 {
		return AppendUint(append(dst, '-'), -uint64(n))
	}
	return AppendUint(dst, uint64(n))
}

// AppendUint is AppendInt for a number without a sign.
func AppendUint(dst []byte, n uint64) []byte {
	if n >= nineDigits {
		return binary.LittleEndian.AppendUint64(AppendUint(dst, n/nineDigits), digitsOf(n%nineDigits)|asciiZeros)
	}
	digits := digitsOf(n)
	zeros := bits.TrailingZeros64(digits|1<<56) / 8
	dst = binary.LittleEndian.AppendUint64(dst, (digits|asciiZeros)>>(8*zeros&63))
	return dst[:len(dst)-zeros]
}

// digitsOf returns the eight digits of a number, the first in the lowest byte. Each
// step halves every group at once, dividing by a multiplication and a shift.
func digitsOf(n uint64) uint64 {
	fours := n/10_000 | n%10_000<<32
	hundreds := fours * 10486 >> 20 & 0x0000007F_0000007F
	twos := hundreds | (fours-100*hundreds)<<16
	tens := twos * 103 >> 10 & 0x000F_000F_000F_000F
	return tens | (twos-10*tens)<<8
}
