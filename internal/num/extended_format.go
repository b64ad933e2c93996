package num

import (
	"bytes"
	"math/big"
)

// decimalScale is 10 to the number of decimals that Redis prints.
const decimalScale = 1e17

// Append appends x as Redis prints it: without an exponent, rounded to 17
// decimals, with no trailing zeros and no sign on a zero. A finite value takes
// at most 4934 bytes; the others are "inf", "-inf" and "nan".
func (x Extended) Append(dst []byte) []byte {
	if x.IsNaN() {
		return append(dst, "nan"...)
	}
	if x.exp > 0 {
		return x.appendHuge(dst)
	}
	point := uint(-x.exp)
	whole := x.mant >> point
	var scaled uint128 // the fraction × 10^17, with its binary point at bit 64
	if point < 64 {
		scaled = product(x.mant<<(64-point), decimalScale)
	} else {
		scaled = product(x.mant, decimalScale).shiftRightSticky(point - 64)
	}
	decimals, _ := scaled.roundToHigh()
	if decimals == decimalScale {
		whole, decimals = whole+1, 0
	}
	if x.neg && whole|decimals != 0 {
		dst = append(dst, '-')
	}
	dst = AppendUint(dst, whole)
	if decimals == 0 {
		return dst
	}
	// A leading 1 keeps the zeros after it, and then gives way to the point.
	var buf [18]byte
	fraction := AppendUint(buf[:0], decimalScale+decimals)
	fraction[0] = '.'
	return append(dst, bytes.TrimRight(fraction, "0")...)
}

// appendHuge appends a value of magnitude 2^64 or more, which has no fraction.
func (x Extended) appendHuge(dst []byte) []byte {
	if x.neg {
		dst = append(dst, '-')
	}
	if x.IsInf() {
		return append(dst, "inf"...)
	}
	n := new(big.Int).SetUint64(x.mant)
	return n.Lsh(n, uint(x.exp)).Append(dst, 10)
}
