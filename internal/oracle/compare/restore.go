package compare

import "github.com/sorrel-db/sorrel/internal/rdb"

func restoreRule() rule {
	payload := func(t rdb.Type, count int, elements ...string) string {
		b := []byte{byte(t)}
		if t != rdb.TypeString {
			b = rdb.AppendLength(b, uint64(count))
		}
		for _, e := range elements {
			b = rdb.AppendString(b, []byte(e))
		}
		return string(rdb.AppendFooter(b, rdb.Version11))
	}
	return rule{pools: pools{
		"ttl":      mostly(either(among("0"), between(1000*minLifetime, 1000*maxLifetime)), among("-1", "x", "")),
		"IDLETIME": among("0", "1000", "-1", "x"),
		"serialized-value": mostly(
			among(payload(rdb.TypeString, 1, "text"), payload(rdb.TypeString, 1, "-12"), payload(rdb.TypeList, 2, "a", "1"),
				payload(rdb.TypeSet, 2, "2", "1"), payload(rdb.TypeSet, 2, "b", "a"), payload(rdb.TypeHash, 1, "a", "1")),
			among("", "not a payload", payload(rdb.TypeList, 2, "a"), payload(rdb.TypeSet, 0), payload(rdb.TypeSet, 2, "a", "a"))),
	}}
}
