package num

import (
	"bytes"
	"encoding/binary"
	"math/big"
	"math/bits"
)

const (
	maxExtendedLen = 5119 // the longest text that Redis reads as a number

	maxSmallDigits = 38 // decimal digits that always fit in 128 bits
	maxSmallPower  = 27 // the highest power of 5 that fits in 64 bits

	// Past these powers of ten a value overflows, or rounds to zero.
	maxExp10 = 4933
	minExp10 = -4951

	// A written exponent stops growing here, far out of range in either base.
	exponentCap = 1 << 20
)

// ParseExtended parses a decimal or hexadecimal number in C's syntax, or "inf"
// or "infinity" in any case, with an optional sign. Like Redis, it refuses NaN,
// spaces, text of 5120 bytes or more, and numbers that would round to an
// infinity or, without being zero, to zero.
func ParseExtended(b []byte) (Extended, bool) {
	if len(b) > maxExtendedLen {
		return Extended{}, false
	}
	neg, b := cutSign(b)
	var n numeral
	if !n.scan(b) {
		if isInfinity(b) {
			return infinity(neg), true
		}
		return Extended{}, false
	}
	if n.significant == 0 {
		return Extended{}, true
	}
	x, ok := n.convertSmall()
	if !ok {
		x = n.convertBig()
	}
	if x.mant == 0 || x.IsInf() {
		return Extended{}, false
	}
	x.neg = neg
	return x, true
}

func isInfinity(b []byte) bool {
	return bytes.EqualFold(b, []byte("inf")) || bytes.EqualFold(b, []byte("infinity"))
}

// A numeral is an unsigned number as written: its digits, read as an integer,
// times 10^exp, or times 2^exp if they are hexadecimal.
type numeral struct {
	digits      []byte // with the point, if any
	base        uint64
	exp         int
	significant int     // digits from the first that is not 0
	small       uint128 // the digits' value, if it fits
}

// scan reads the whole of b, and reports whether it is well formed.
func (n *numeral) scan(b []byte) bool {
	base, expMark, expPerDigit := uint64(10), byte('e'), 1
	if len(b) > 2 && b[0] == '0' && b[1]|lowercaseBit == 'x' {
		base, expMark, expPerDigit, b = 16, 'p', 4, b[2:]
	}
	var small uint128
	end, point, significant := 0, -1, 0
	for ; end < len(b); end++ {
		if d := digitValue(b[end]); d < base {
			if d != 0 || significant > 0 {
				significant++
				small = small.mulAdd(base, d)
			}
		} else if b[end] == '.' && point < 0 {
			point = end
		} else {
			break
		}
	}
	if end == 0 || end == 1 && point == 0 {
		return false
	}
	*n = numeral{digits: b[:end], base: base, significant: significant, small: small}
	if point >= 0 {
		n.exp = (point + 1 - end) * expPerDigit
	}
	if end == len(b) {
		return true
	}
	exp, ok := parseExponent(b[end+1:])
	n.exp += exp
	return ok && b[end]|lowercaseBit == expMark
}

const lowercaseBit = 'a' - 'A'

// digitValue returns 16 or more if c is not a hexadecimal digit.
func digitValue(c byte) uint64 {
	if c-'0' <= 9 {
		return uint64(c - '0')
	}
	return uint64(c|lowercaseBit-'a') + 10
}

func cutSign(b []byte) (neg bool, rest []byte) {
	if len(b) > 0 && (b[0] == '-' || b[0] == '+') {
		return b[0] == '-', b[1:]
	}
	return false, b
}

func parseExponent(b []byte) (int, bool) {
	neg, b := cutSign(b)
	exp := 0
	for _, c := range b {
		if c -= '0'; c > 9 {
			return 0, false
		}
		exp = min(exp*10+int(c), exponentCap)
	}
	if neg {
		exp = -exp
	}
	return exp, len(b) > 0
}

// convertSmall converts everyday decimals, and those that Append writes for
// them, in machine words. It relies on 10^exp being 5^exp × 2^exp.
func (n *numeral) convertSmall() (Extended, bool) {
	switch {
	case n.base != 10 || n.significant > maxSmallDigits || max(n.exp, -n.exp) > maxSmallPower:
		return Extended{}, false
	case n.exp == 0:
		return nearest(false, n.small, 0), true
	case n.exp > 0:
		return nearest(false, product(n.small.lo, pow5(n.exp)), n.exp), n.small.hi == 0
	}
	// With both normalized, and the dividend halved so that the quotient cannot
	// overflow, two steps of long division give 127 bits or more.
	dividend, up := n.small.normalize()
	divisor := pow5(-n.exp)
	down := bits.LeadingZeros64(divisor)
	divisor <<= down
	hi, rem := bits.Div64(dividend.hi>>1, dividend.hi<<63|dividend.lo>>1, divisor)
	lo, rem := bits.Div64(rem, dividend.lo<<63, divisor)
	return nearest(false, uint128{hi, lo}.sticky(rem != 0), n.exp-up+down-63), true
}

func pow5(n int) uint64 {
	p := uint64(1)
	for square := uint64(5); n > 0; n, square = n>>1, square*square {
		if n&1 != 0 {
			p *= square
		}
	}
	return p
}

// convertBig converts any numeral but zero. The limits on length and range keep
// its operands under 3 kB.
func (n *numeral) convertBig() Extended {
	if n.base == 10 {
		if magnitude := n.significant + n.exp; magnitude > maxExp10 {
			return infinity(false)
		} else if magnitude < minExp10 {
			return Extended{}
		}
	}
	dividend, divisor := new(big.Int), big.NewInt(1)
	dividend.SetString(string(bytes.Replace(n.digits, []byte("."), nil, 1)), int(n.base))
	if n.base == 10 {
		power := new(big.Int).Exp(big.NewInt(5), big.NewInt(int64(max(n.exp, -n.exp))), nil)
		if n.exp < 0 {
			divisor = power
		} else {
			dividend.Mul(dividend, power)
		}
	}
	// Scale the quotient to 127 or 128 bits.
	scale := 127 - dividend.BitLen() + divisor.BitLen()
	dividend.Lsh(dividend, uint(max(scale, 0)))
	divisor.Lsh(divisor, uint(max(-scale, 0)))
	quo, rem := dividend.QuoRem(dividend, divisor, new(big.Int))
	var buf [16]byte
	quo.FillBytes(buf[:])
	m := uint128{binary.BigEndian.Uint64(buf[:8]), binary.BigEndian.Uint64(buf[8:])}
	return nearest(false, m.sticky(rem.Sign() != 0), n.exp-scale)
}
