package compare

import (
	"fmt"
	"strings"

	"github.com/zeebo/xxh3"
)

func stringGroup() group {
	return group{
		name: "string",
		pools: pools{
			"IFEQ":   currentValue,
			"IFNE":   currentValue,
			"IFDEQ":  currentDigest,
			"IFDNE":  currentDigest,
			"offset": offset(1),
			"LBOUND": either(anyInt, anyInt, anyFloat),
			"UBOUND": either(anyInt, anyInt, anyFloat),
		},
		rules:   map[string]rule{"set": {weight: 60, avoid: getsWithBadDigest}},
		readers: []reader{reading("GET")},
	}
}

// getsWithBadDigest finds a SET to which Redis 8.8 sends two replies: the old value, then an error.
func getsWithBadDigest(request Request) bool {
	const digestLength = 16
	gets, bad := false, false
	for i, word := range request {
		switch strings.ToUpper(word) {
		case "GET":
			gets = true
		case "IFDEQ", "IFDNE":
			bad = bad || i+1 < len(request) && len(request[i+1]) != digestLength
		}
	}
	return gets && bad
}

func currentDigest(d *draw) string {
	digest := fmt.Sprintf("%016x", xxh3.HashString(currentValue(d)))
	return mostly(among(digest), among(strings.ToUpper(digest), digest[1:], digest+"0", "g"+digest[1:], ""))(d)
}

// offset draws a position in a string, counted in bytes or bits. Few are near the limit, since they make big values.
func offset(perByte int) pool {
	limit := maxString * perByte
	return mostly(anyInt, mostly(
		either(between(30*perByte, 50*perByte), between(240*perByte, 260*perByte), between(2030*perByte, 2060*perByte), between(limit, limit+1)),
		either(between(65500*perByte, 65600*perByte), between(limit-8*perByte, limit)),
	))
}
