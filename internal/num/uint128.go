package num

import "math/bits"

type uint128 struct{ hi, lo uint64 }

func product(a, b uint64) uint128 {
	hi, lo := bits.Mul64(a, b)
	return uint128{hi, lo}
}

func (u uint128) add(v uint128) uint128 {
	lo, carry := bits.Add64(u.lo, v.lo, 0)
	return uint128{u.hi + v.hi + carry, lo}
}

func (u uint128) sub(v uint128) uint128 {
	lo, borrow := bits.Sub64(u.lo, v.lo, 0)
	return uint128{u.hi - v.hi - borrow, lo}
}

// mulAdd returns u×m + a.
func (u uint128) mulAdd(m, a uint64) uint128 {
	return product(u.lo, m).add(uint128{u.hi * m, a})
}

// normalize shifts u left until its top bit is set, and says how far.
func (u uint128) normalize() (uint128, int) {
	if u.hi == 0 {
		n := bits.LeadingZeros64(u.lo)
		return uint128{hi: u.lo << uint(n)}, 64 + n
	}
	n := uint(bits.LeadingZeros64(u.hi))
	return uint128{u.hi<<n | u.lo>>(64-n), u.lo << n}, int(n)
}

// shiftRightSticky shifts u right, and sets the last bit if any set bit was
// lost. That is all that later rounding needs to know of them.
func (u uint128) shiftRightSticky(n uint) uint128 {
	if n >= 64 {
		u, n = uint128{lo: u.hi}.sticky(u.lo != 0), min(n-64, 64)
	}
	return uint128{u.hi >> n, u.hi<<(64-n) | u.lo>>n}.sticky(u.lo<<(64-n) != 0)
}

func (u uint128) sticky(inexact bool) uint128 {
	if inexact {
		u.lo |= 1
	}
	return u
}

// roundToHigh rounds u/2^64 to the nearest integer, ties to even.
func (u uint128) roundToHigh() (rounded uint64, carry bool) {
	_, up := bits.Add64(u.lo, 1<<63-1, u.hi&1)
	rounded, over := bits.Add64(u.hi, 0, up)
	return rounded, over != 0
}
