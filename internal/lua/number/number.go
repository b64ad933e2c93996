// Package number holds what the parser and the machine must agree on about
// Lua 5.1's numbers: how they are read, printed and divided.
package number

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// Append prints f as Lua does, in C's "%.14g".
func Append(dst []byte, f float64) []byte {
	if i := int64(f); float64(i) == f && i != 0 && math.Abs(f) < 1e14 {
		return strconv.AppendInt(dst, i, 10)
	}
	if size := math.Abs(f); size >= 1e-3 && size < 1e8 {
		// With six decimals or fewer, as prices have, all the digits are shown.
		if millionths := int64(size*1e6 + 0.5); float64(millionths)/1e6 == size {
			return appendMillionths(dst, millionths, f < 0)
		}
	}
	if !math.IsNaN(f) && !math.IsInf(f, 0) {
		return strconv.AppendFloat(dst, f, 'g', 14, 64)
	}
	if math.Signbit(f) {
		dst = append(dst, '-')
	}
	if math.IsNaN(f) {
		return append(dst, "nan"...)
	}
	return append(dst, "inf"...)
}

func appendMillionths(dst []byte, n int64, negative bool) []byte {
	if negative {
		dst = append(dst, '-')
	}
	dst = append(strconv.AppendInt(dst, n/1e6, 10), '.')
	for n %= 1e6; n > 0; n = n % 1e5 * 10 {
		dst = append(dst, '0'+byte(n/1e5))
	}
	return dst
}

// Trim returns the part of s that is read as a number: up to any zero byte,
// and without the space around it.
func Trim(s string) string {
	s, _, _ = strings.Cut(s, "\x00")
	return strings.Trim(s, " \t\n\v\f\r")
}

// Parse reads a decimal or hexadecimal number, "inf" or "nan".
func Parse(s string) (float64, bool) {
	if f, ok := parseDigits(s); ok {
		return f, true
	}
	s, sign := Trim(s), 1.0
	if s != "" && (s[0] == '-' || s[0] == '+') {
		if s[0] == '-' {
			sign = -1
		}
		s = s[1:]
	}
	if s == "" || s[0] == '-' || s[0] == '+' || strings.Contains(s, "_") {
		return 0, false
	}
	if len(s) > 4 && strings.EqualFold(s[:4], "nan(") && strings.IndexByte(s, ')') == len(s)-1 {
		s = s[:3] // C allows a payload
	}
	if len(s) > 2 && s[1]|0x20 == 'x' && !strings.ContainsAny(s, "pP") {
		s += "p0" // Go insists on an exponent
	}
	f, err := strconv.ParseFloat(s, 64)
	return math.Copysign(f, sign), err == nil || errors.Is(err, strconv.ErrRange)
}

// parseDigits reads the common case, a few digits with perhaps a point. Up to 15
// are exact, as is the power of ten, so that one division rounds correctly.
func parseDigits(s string) (float64, bool) {
	if s == "" || len(s) > 18 {
		return 0, false
	}
	var n int64
	decimals := 0
	for i := range len(s) {
		switch digit := s[i] - '0'; {
		case digit <= 9:
			n = n*10 + int64(digit)
		case s[i] == '.' && decimals == 0 && i < len(s)-1 && len(s) <= 16:
			decimals = len(s) - 1 - i
		default:
			return 0, false
		}
	}
	if decimals > 0 {
		return float64(n) / math.Pow10(decimals), true
	}
	return float64(n), true
}

// Int drops the fraction of f. What does not fit becomes the least int64 on
// every processor, as it does for C on amd64.
func Int(f float64) int64 {
	if f >= -(1<<63) && f < 1<<63 {
		return int64(f)
	}
	return math.MinInt64
}

// Uint is Int for an unsigned result, which likewise follows C on amd64.
func Uint(f float64) uint64 {
	if f >= 1<<63 {
		return uint64(Int(f-1<<63)) ^ 1<<63
	}
	return uint64(Int(f))
}

// Mod is the % operator.
func Mod(a, b float64) float64 {
	return a - float64(math.Floor(a/b)*b) // the conversion forbids a fused multiply
}

// Pow is the ^ operator.
func Pow(a, b float64) float64 {
	if n := int(b); a == 10 && float64(n) == b && n >= -31 && n <= 31 {
		return math.Pow10(n) // correctly rounded, which math.Pow is not
	}
	f := math.Pow(a, b)
	switch {
	case !math.IsNaN(f):
		return f
	case math.IsNaN(a):
		return a
	case math.IsNaN(b):
		return b
	}
	return Invalid()
}

// Invalid returns the result of an invalid operation, which prints as "-nan".
func Invalid() float64 { return math.Copysign(math.NaN(), -1) }
