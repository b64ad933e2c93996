package num

import (
	"bytes"
	"math"
	"strconv"
)

// MaxFloatLen is the most that AppendFloat appends.
const MaxFloatLen = 26

// exactDigits is how many decimal digits a double always holds.
const exactDigits = 15

// ParseFloat parses a double in C's syntax, decimal or hexadecimal, or "inf" or
// "infinity" in any case. Like Redis, it refuses NaN, spaces, and numbers that
// would round to an infinity or, without being zero, to zero.
func ParseFloat(b []byte) (float64, bool) {
	f, wellFormed, inRange := parseFloat(b)
	return f, wellFormed && inRange
}

// ParseLooseFloat parses a double as Redis does the end of a range of scores. The text
// may start with spaces and stops at a NUL, is 0 if empty, and may be out of range.
func ParseLooseFloat(b []byte) (float64, bool) {
	if f, wellFormed, _ := parseFloat(b); wellFormed {
		return f, true
	}
	if b, _, _ = bytes.Cut(b, []byte{0}); len(b) == 0 {
		return 0, true
	}
	f, wellFormed, _ := parseFloat(bytes.TrimLeft(b, " \t\n\v\f\r"))
	return f, wellFormed
}

func parseFloat(b []byte) (f float64, wellFormed, inRange bool) {
	neg, b := cutSign(b)
	f, wellFormed = parseShortDecimal(b)
	if inRange = wellFormed; !wellFormed {
		f, wellFormed, inRange = parseMagnitude(b)
	}
	if neg {
		f = -f
	}
	return f, wellFormed, inRange
}

// parseShortDecimal takes so few digits that they and their scale are exact, and one division rounds correctly.
func parseShortDecimal(b []byte) (float64, bool) {
	if len(b) == 0 || len(b) > exactDigits {
		return 0, false
	}
	digits, point := int64(0), -1
	for i, c := range b {
		switch {
		case c-'0' <= 9:
			digits = digits*10 + int64(c-'0')
		case c == '.' && point < 0:
			point = i
		default:
			return 0, false
		}
	}
	if point < 0 {
		return float64(digits), true
	}
	return float64(digits) / math.Pow10(len(b)-1-point), len(b) > 1
}

func parseMagnitude(b []byte) (f float64, wellFormed, inRange bool) {
	var n numeral
	if !n.scan(b) {
		return math.Inf(1), isInfinity(b), true
	}
	if n.base == 16 && !bytes.ContainsAny(b, "pP") {
		b = append(b[:len(b):len(b)], "p0"...) // Go insists on the exponent
	}
	f, err := strconv.ParseFloat(string(b), 64)
	return f, true, err == nil && (f != 0 || n.significant == 0)
}

// AppendFloat appends a double that is not NaN, as Redis prints a score.
func AppendFloat(dst []byte, f float64) []byte {
	if math.Signbit(f) {
		dst, f = append(dst, '-'), -f
	}
	switch {
	case f <= 1<<62 && f == float64(int64(f)):
		return AppendInt(dst, int64(f))
	case f > math.MaxFloat64:
		return append(dst, "inf"...)
	}
	digits, exp, ok := shortDecimal(f)
	if !ok {
		digits, exp = grisu2(f)
	}
	return appendDecimal(dst, digits, exp)
}

// shortDecimal finds what grisu2 would, for a fraction of up to six places. The decimal must
// be well within half a unit in the last place, since grisu2 misses those near the edge.
func shortDecimal(f float64) (digits uint64, exp int, ok bool) {
	const places, scale = 6, 1e6
	scaled := math.RoundToEven(f * scale)
	unit := math.Float64frombits(math.Float64bits(f)+1) - f
	if scaled >= 1e15 || math.Abs(math.FMA(f, scale, -scaled)) >= 0.49*scale*unit {
		return 0, 0, false
	}
	for digits, exp = uint64(scaled), -places; digits%10 == 0; exp++ {
		digits /= 10
	}
	return digits, exp, true
}

// appendDecimal appends digits × 10^exp, with an exponent where Redis has one.
func appendDecimal(dst []byte, digits uint64, exp int) []byte {
	const zeros = "0000000"
	var room [20]byte
	text := AppendUint(room[:0], digits)
	whole := len(text) + exp // digits before the point
	switch {
	case exp >= 0 && exp <= len(zeros):
		return append(append(dst, text...), zeros[:exp]...)
	case exp < 0 && (exp > -7 || -3 < whole && whole < 5):
		if whole <= 0 {
			return append(append(append(dst, "0."...), zeros[:-whole]...), text...)
		}
		return append(append(append(dst, text[:whole]...), '.'), text[whole:]...)
	}
	if dst = append(dst, text[0]); len(text) > 1 {
		dst = append(append(dst, '.'), text[1:]...)
	}
	if dst = append(dst, 'e'); whole > 0 {
		dst = append(dst, '+')
	}
	return AppendInt(dst, int64(whole-1))
}

// OrderedBits returns a word that sorts as a number does. Both zeros have the same.
func OrderedBits(f float64) uint64 {
	if f < 0 {
		return ^math.Float64bits(f)
	}
	return math.Float64bits(f) | 1<<63
}
