package compare

import (
	"strconv"
	"strings"
)

// A pool draws a value for an argument.
type pool func(d *draw) string

// pools are found by an argument's token, such as "EX", or else its name. One that has none is drawn by its type.
type pools map[string]pool

// sharedPools serve every group.
func sharedPools() pools {
	return pools{
		"value":        storedValue,
		"seconds":      lifetime(second),
		"milliseconds": lifetime(millisecond),
		"EX":           lifetime(second),
		"PX":           lifetime(millisecond),
		"cursor":       mostly(among("0"), among("1", "7", "-1", "", "x", " 0", "+0", "00", "18446744073709551615", "18446744073709551616")),
	}
}

// keys are few, so that commands meet each other's data. The first three come up the most.
func keys() []string {
	return []string{"a", "b", "c", "key:1", "", "\x00\xff\r\n", strings.Repeat("k", 30), strings.Repeat("k", 300)}
}

func among(words ...string) pool {
	return func(d *draw) string { return oneOf(d, words...) }
}

// between includes both ends.
func between(low, high int) pool {
	return func(d *draw) string { return strconv.Itoa(low + d.IntN(high-low+1)) }
}

func either(choices ...pool) pool {
	return func(d *draw) string { return oneOf(d, choices...)(d) }
}

func mostly(usual, unusual pool) pool {
	return func(d *draw) string {
		if d.percent(88) {
			return usual(d)
		}
		return unusual(d)
	}
}

func anyInt(d *draw) string {
	return mostly(either(between(-3, 3), between(0, 12), between(-50, 300)), edgeInt)(d)
}

func anyDB(d *draw) string { return mostly(between(0, databases-1), anyInt)(d) }

func edgeInt(d *draw) string { return either(limitInt, limitInt, notInt)(d) }

func limitInt(d *draw) string {
	return oneOf(d, "0", "-1", "127", "-128", "255", "256", "32767", "-32769", "65536",
		"2147483647", "2147483648", "-2147483648", "-2147483649", "4294967295", "4294967296", "9007199254740993",
		"4611686018427387904", "9223372036854775806", "9223372036854775807", "-9223372036854775807", "-9223372036854775808")
}

func notInt(d *draw) string {
	return oneOf(d, "9223372036854775808", "-9223372036854775809", "18446744073709551615", "18446744073709551616",
		"+1", "01", "-0", "-01", " 1", "1 ", "1\x00", "1.0", "1e2", "0x10", "1_0", "-", "", "one")
}

func anyFloat(d *draw) string { return mostly(either(anyInt, plainFloat), edgeFloat)(d) }

func plainFloat(d *draw) string {
	return strconv.FormatFloat(d.NormFloat64()*oneOf(d, 1e-6, 1, 1, 100, 1e15), oneOf[byte](d, 'f', 'f', 'e'), d.IntN(20), 64)
}

func edgeFloat(d *draw) string {
	return oneOf(d, "inf", "-inf", "+inf", "Infinity", "infi", "nan", "-nan", "0.0", "-0.0", ".5", "5.", ".", "+1.5", "1e", "1E+3",
		"1e17", "1e-17", "1e-18", "1.7976931348623157e308", "1e309", "-1e308", "5e-324", "1e-400",
		"1e4932", "-1e4932", "1e4933", "1e-4940", "1e-5000", "0x1p-2", "0X1.8P3", "0x", " 1.5", "1.5 ", "1,5")
}

func anyString(d *draw) string {
	switch n := d.IntN(100); {
	case n < 25:
		return oneOf(d, "x", "y", "hello", "yellow", "")
	case n < 55:
		return anyInt(d)
	case n < 65:
		return anyFloat(d)
	case n < 82:
		bytes := make([]byte, d.IntN(24))
		for i := range bytes {
			bytes[i] = oneOf(d, 0, 0xff, 'a', 'b', byte(d.Uint32()))
		}
		return string(bytes)
	case n < 99:
		return patterned(d, oneOf(d, 12, 41, 44, 64, 255, 2048))
	default:
		return patterned(d, oneOf(d, 4096, 8192, 16<<10, 64<<10))
	}
}

// patterned returns a string near a size at which the way of storing it may change.
func patterned(d *draw, size int) string {
	size += oneOf(d, d.IntN(5)-2, d.IntN(24)-12)
	unit := oneOf(d, "x", "abc", "0123456789", "\x00", "\xff", "\x80\x01z")
	return strings.Repeat(unit, size)[:size]
}

// storedValue notes what it draws, for [currentValue].
func storedValue(d *draw) string {
	value := anyString(d)
	d.writes[d.key] = value
	return value
}

// currentValue is a good guess at what the request's key holds.
func currentValue(d *draw) string {
	if d.percent(75) {
		return d.written[d.key]
	}
	return anyString(d)
}

func anyPattern(d *draw) string {
	var pattern strings.Builder
	for range oneOf(d, 1, 1, 1, 2, 3, 5) {
		pattern.WriteString(oneOf(d, "*", "*", "*", "?", "a", "A", "k", "key:", "[a-c]", "[c-a]", "[^a]", "[", "]", "[]", "^", "-", `\`, `\a`, "\x00", "\xff", ""))
	}
	return pattern.String()
}
