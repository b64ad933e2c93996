package keyspace_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/sorrel-db/sorrel/internal/keyspace"
)

// BenchmarkLayouts compares keys by hash and by slot, in batches as a session runs them.
func BenchmarkLayouts(b *testing.B) {
	for _, keys := range []int{1_000_000, 3_000_000} {
		for _, ttl := range []time.Duration{0, time.Hour} {
			for _, layout := range []string{"hash", "slot", "one slot"} {
				b.Run(fmt.Sprintf("%d keys/ttl %v/%s", keys, ttl, layout), func(b *testing.B) { benchLayout(b, keys, ttl, layout) })
			}
		}
	}
}

func benchLayout(b *testing.B, keys int, ttl time.Duration, layout string) {
	b.Helper()
	const depth = 16
	goHeap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	f := newFixture(b, func(o *keyspace.Options) { o.BySlot = layout != "hash" })
	w, value, before := f.newWorker(), make([]byte, 32), goHeap()
	defer w.Drain()
	var names [depth][]byte
	var batch [depth]keyspace.Key
	for i := range names {
		if names[i] = []byte("key:0000000000"); layout == "one slot" {
			copy(names[i], "{k}")
		}
	}
	var ahead keyspace.Prefetcher
	run := func(writes bool, next func() int) {
		ahead.Reset(f.Keyspace)
		for i, name := range names {
			for n, at := next(), len(name)-1; at > 6; n, at = n/10, at-1 {
				name[at] = byte('0' + n%10)
			}
			batch[i] = f.Key(name)
			ahead.Add(0, batch[i:i+1], nil)
		}
		expiry := keyspace.NoExpiry
		if ttl > 0 {
			expiry = f.in(ttl)
		}
		for i, k := range batch {
			ahead.Advance(i + 1)
			ahead.Hint(w.Tx, i, min(i+1, ahead.Len()))
			w.Keys, w.Writes = batch[i:i+1], writes
			if w.Begin(); writes {
				w.SetString(k, value, expiry)
			} else {
				w.Touch(k)
			}
			w.End()
		}
	}
	w.set("", keyspace.NoExpiry, "first")
	started := time.Now()
	for n := 0; n < keys; {
		run(true, func() int { n++; return n })
	}
	filling := time.Since(started)
	w.Drain()
	for more := f.IsWorthCompacting(); more; {
		more = f.Compact()
	}
	for f.heap.TrimTo(0) {
		continue
	}
	bytes := f.heap.Resident() + goHeap() - before
	for b.Loop() {
		run(false, func() int { return rand.IntN(keys) })
	}
	b.ReportMetric(float64(filling)/float64(keys), "ns/insert")
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*depth), "ns/read")
	b.ReportMetric(float64(bytes)/float64(keys), "B/key")
}
