package compare

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

func bitmapGroup() group {
	bit := mostly(between(0, 1), anyInt)
	return group{
		name:  "bitmap",
		pools: pools{"offset": offset(8), "bit": bit},
		rules: map[string]rule{
			"setbit":      {pools: pools{"value": bit}},
			"bitfield":    {pools: fieldPools(), avoid: offsetWraps, weight: 30},
			"bitfield_ro": {pools: fieldPools(), avoid: offsetWraps},
		},
	}
}

func fieldPools() pools {
	encoding := func(d *draw) string { return oneOf(d, "i", "u") + strconv.Itoa(oneOf(d, 1+d.IntN(63), 1, 8, 32, 63)) }
	numbered := func(d *draw) string { return "#" + anyInt(d) }
	number := either(anyInt, anyInt, limitInt)
	return pools{
		"encoding":  mostly(encoding, among("i64", "i64", "i64", "i64", "u64", "i65", "i0", "I8", "U8", "i08", "i", "8", "")),
		"offset":    mostly(between(0, 130), either(numbered, offset(8))),
		"value":     number,
		"increment": number,
	}
}

// offsetWraps finds a field number so large that multiplying it by a width can overflow.
// Redis 8.8 then uses the offset that it wraps round to. Sorrel refuses it.
func offsetWraps(request Request) bool {
	const largest = math.MaxInt64 / 64
	return slices.ContainsFunc(request, func(word string) bool {
		digits, numbered := strings.CutPrefix(word, "#")
		n, err := strconv.ParseInt(digits, 10, 64)
		return numbered && err == nil && (n > largest || n < -largest)
	})
}
