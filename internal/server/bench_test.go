package server

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// BenchmarkSession times pipelined commands without the kernel, on keys that fit the processor's cache and keys that do not.
func BenchmarkSession(b *testing.B) {
	const depth = 16
	for _, keys := range []int{1000, 1_000_000} {
		for _, row := range []string{"GET {}", "SET {} 12345678", "SET {} 12345678 EX 1000", "INCR {}", "MGET {} {} {} {} {} {} {} {} {} {}"} {
			b.Run(fmt.Sprintf("%.24s/%d keys", strings.ReplaceAll(row, " {}", ""), keys), func(b *testing.B) {
				d := start(b, Options{}).openSession(b)
				key := func(i int) string { return fmt.Sprintf("key:%010d", i) }
				for i := range keys {
					d.exchange(encode("SET", key(i), "12345678"))
				}
				pipelines := make([]string, max(64, keys/depth/strings.Count(row, "{}")))
				for i := range len(pipelines) * depth {
					args := strings.Fields(row)
					for at, arg := range args {
						if arg == "{}" {
							args[at] = key(rand.IntN(keys))
						}
					}
					pipelines[i/depth] += encode(args...)
				}
				b.ResetTimer()
				for i := 0; i < b.N; i += depth {
					d.output = d.output[:0]
					d.feed(pipelines[i/depth%len(pipelines)])
				}
			})
		}
	}
}
