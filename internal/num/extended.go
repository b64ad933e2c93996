package num

import (
	"cmp"
	"math"
	"math/bits"
)

// The exponents of the last significand bit in the x87 80-bit format.
const (
	minExp = -16445 // of the smallest subnormal
	maxExp = 16320  // of the largest finite value

	infExp = maxExp + 1
	nanExp = maxExp + 2
)

// Extended is an x87 80-bit floating-point number, which is what Redis on
// x86-64 uses to increment by a fraction. Results are rounded to nearest, ties
// to even. The zero value is 0. There is no negative zero, since no reply could
// show one.
type Extended struct {
	// The magnitude is mant × 2^exp. Unless that is 0, the top bit of mant is
	// set, in subnormals too.
	mant uint64
	exp  int32
	neg  bool
}

// MaxExtended returns the largest finite value. Its negation is the smallest.
func MaxExtended() Extended { return Extended{mant: math.MaxUint64, exp: maxExp} }

func infinity(neg bool) Extended { return Extended{mant: 1 << 63, exp: infExp, neg: neg} }

// IsInf reports whether x is an infinity of either sign.
func (x Extended) IsInf() bool { return x.exp == infExp }

// IsNaN reports whether x is not a number, as the sum of opposite infinities is.
func (x Extended) IsNaN() bool { return x.exp == nanExp }

// Neg returns -x.
func (x Extended) Neg() Extended {
	x.neg = !x.neg && x.mant != 0
	return x
}

// Cmp returns -1, 0 or +1 as x is less than, equal to or greater than y. As in
// [cmp.Compare], NaN equals itself and is less than any number.
func (x Extended) Cmp(y Extended) int {
	switch {
	case x.IsNaN() && y.IsNaN():
		return 0
	case x.IsNaN():
		return -1
	case y.IsNaN():
		return +1
	case x.neg && y.neg:
		return y.cmpAbs(x)
	case x.neg:
		return -1
	case y.neg:
		return +1
	default:
		return x.cmpAbs(y)
	}
}

func (x Extended) cmpAbs(y Extended) int {
	if x.exp == y.exp || x.mant == 0 || y.mant == 0 {
		return cmp.Compare(x.mant, y.mant)
	}
	return cmp.Compare(x.exp, y.exp)
}

// Sub returns x-y.
func (x Extended) Sub(y Extended) Extended { return x.Add(y.Neg()) }

// Add returns x+y.
func (x Extended) Add(y Extended) Extended {
	if x.cmpAbs(y) < 0 {
		x, y = y, x
	}
	if y.IsInf() && x.neg != y.neg {
		return Extended{mant: 1 << 63, exp: nanExp}
	}
	if x.exp > maxExp || y.mant == 0 {
		return x
	}
	// Both move down one more place, to leave room for a carry.
	larger := uint128{hi: x.mant}.shiftRightSticky(1)
	smaller := uint128{hi: y.mant}.shiftRightSticky(1 + uint(x.exp-y.exp))
	exp := int(x.exp) - 63
	if x.neg == y.neg {
		return nearest(x.neg, larger.add(smaller), exp)
	}
	return nearest(x.neg, larger.sub(smaller), exp)
}

// nearest rounds ±m × 2^exp. If m is itself inexact it must be odd, and have at
// least two bits more than the result keeps.
func nearest(neg bool, m uint128, exp int) Extended {
	m, shift := m.normalize()
	exp += 64 - shift
	if exp < minExp {
		m, exp = m.shiftRightSticky(uint(minExp-exp)), minExp
	}
	mant, carry := m.roundToHigh()
	if carry {
		mant, exp = 1<<63, exp+1
	}
	switch {
	case mant == 0:
		return Extended{}
	case exp > maxExp:
		return infinity(neg)
	}
	shift = bits.LeadingZeros64(mant)
	return Extended{mant: mant << shift, exp: int32(exp - shift), neg: neg}
}
