package compare

import (
	"slices"
	"strconv"
)

func listGroup() group {
	element := mostly(either(among("x", "y", "job:1", "job:2", "job:3"), among("7", "42", "12345", ""), anyString), longElement)
	return group{
		name:  "list",
		pools: pools{"element": element, "pivot": element, "COUNT": anyInt},
		rules: map[string]rule{
			"lpush":      {weight: 50},
			"rpush":      {weight: 50},
			"ltrim":      {weight: 4, pools: pools{"start": mostly(between(0, 3), anyInt), "stop": mostly(between(-3, -1), anyInt)}},
			"lset":       {avoid: hasLongIndex},
			"blpop":      waitsBriefly(-1),
			"brpop":      waitsBriefly(-1),
			"blmove":     waitsBriefly(-1),
			"brpoplpush": waitsBriefly(-1),
			"blmpop":     waitsBriefly(1),
		},
		readers: []reader{reading("LRANGE", "0", "-1")},
	}
}

// hasLongIndex finds an LSET whose index Redis 8.8 cuts to 32 bits, and so may replace the wrong element.
func hasLongIndex(request Request) bool {
	index, err := strconv.ParseInt(request[min(2, len(request)-1)], 10, 64)
	return err == nil && index != int64(int32(index))
}

// longElement soon makes a list outgrow one piece.
func longElement(d *draw) string { return patterned(d, oneOf(d, 255, 255, 2048, 4096)) }

// waitsBriefly is the rule for a command that has a timeout in seconds at a word, which counts from the end if negative.
func waitsBriefly(at int) rule {
	return rule{
		weight: 2,
		pools:  pools{"timeout": mostly(among("0.001", "1e-9"), among("-1", "-inf", "inf", "nan", "1e17", "", "x", " 1"))},
		avoid: func(request Request) bool {
			seconds, err := strconv.ParseFloat(request[(at+len(request))%len(request)], 64)
			return err == nil && seconds > -0.001 && seconds < 1e17 && (seconds <= 0 || seconds > 0.001)
		},
	}
}

// listEncoding allows for Redis's history: it splits a list at 8 kB, but joins it again only at half of that.
func listEncoding(x exchange) bool {
	encodings := []string{"listpack", "quicklist"}
	return slices.Contains(encodings, x.want.Text) && slices.Contains(encodings, x.got.Text)
}
