package compare

import "slices"

func genericGroup() group {
	return group{
		name: "generic",
		pools: pools{
			"db":   anyDB,
			"DB":   anyDB,
			"TYPE": among("string", "string", "STRING", "list", "hash", "set", "zset", "stream", "bogus", ""),
		},
		rules: map[string]rule{
			"dump":           {agree: soundPayload},
			"migrate":        {excluded: "it connects to another server"},
			"keys":           {agree: unordered(1)},
			"randomkey":      {agree: randomChoice, witness: allKeys},
			"restore-asking": restoreRule(),
			"restore":        restoreRule(),
			"scan":           {agree: scanPage(1), witness: allKeys, weight: 8},
			"wait":           {excluded: "it waits for replicas"},
			"waitaof":        {excluded: "it waits for replicas"},
			"sort":           sortRule(),
			"sort_ro":        sortRule(),
			"ttl":            {agree: timeSpan(second)},
			"pttl":           {agree: timeSpan(millisecond)},
			"expiretime":     {agree: deadline(second)},
			"pexpiretime":    {agree: deadline(millisecond)},

			"object|encoding": {agree: func(x exchange) bool { return stringEncoding(x) || listEncoding(x) }},
			"object|idletime": {agree: timeSpan(second)},
			// Redis counts an unsent reply as a reference to a large value.
			"object|refcount": {opensBatch: true},
		},
		readers: []reader{reading("TYPE"), reading("PEXPIRETIME")},
	}
}

func allKeys(Request) Request { return Request{"KEYS", "*"} }

// stringEncoding allows for Redis's history: it keeps a string that was changed in place in a roomier
// encoding than a fresh one, where Sorrel reports what the content alone calls for.
func stringEncoding(x exchange) bool {
	byRoom := []string{"int", "embstr", "raw"}
	got := slices.Index(byRoom, x.got.Text)
	return x.got.Kind == x.want.Kind && got >= 0 && got < slices.Index(byRoom, x.want.Text)
}
