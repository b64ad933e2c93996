package server

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A benchRow fills keys with one request and times others. Each {key} and {n} stands for a random number.
type benchRow struct {
	name, fill string
	requests   []string
}

func benchRows() []benchRow {
	const fillString = "SET {key} 12345678"
	return []benchRow{
		{"GET", fillString, []string{"GET {key}"}},
		{"SET", fillString, []string{"SET {key} 12345678"}},
		{"SET EX", fillString, []string{"SET {key} 12345678 EX 1000"}},
		{"INCR", fillString, []string{"INCR {key}"}},
		{"MGET", fillString, []string{"MGET" + strings.Repeat(" {key}", 10)}},
		{"lock", fillString, []string{"SET lock:{key} owner NX PX 10000", "DELEX lock:{same} IFEQ owner"}},
		{"list", "RPUSH {key} a b c d e f g h", []string{"RPUSH {key} job", "LPOP {same}", "LRANGE {key} 0 -1"}},
		{"hash", "HSET {key} a 1 b two c three", []string{"HGET {key} b", "HSET {key} c four", "HINCRBY {key} a 1", "HGETALL {key}"}},
		{"large hash", "HSET h {key} value", []string{"HGET h {key}", "HSET h {key} other"}},
		{"set", "SADD {key} a b c d e f g h", []string{"SISMEMBER {key} e", "SADD {key} x", "SREM {same} x", "SMEMBERS {key}"}},
		{"zset", "ZADD {key} 1 a 2 b 3 c 4 d", []string{"ZSCORE {key} c", "ZADD {key} {n} b", "ZRANGE {key} 0 -1 WITHSCORES"}},
		{"large zset", "ZADD z {n} {key}", []string{"ZINCRBY z 7 {key}", "ZRANK z {key}", "ZRANGE z {n} +inf BYSCORE LIMIT 0 10"}},
		{"stream", "XADD s * name {key}", []string{"XADD s MAXLEN ~ 1000 * name {key}", "XRANGE s - + COUNT 10"}},
		{"script", fillString, []string{"EVALSHA " + nameOf(takeScript) + " 1 {key} 1"}},
		{"JSON script", `SET {key} ["job",0]`, []string{"EVALSHA " + nameOf(retryScript) + " 0 {key}"}},
	}
}

// BenchmarkSession times pipelined commands without the kernel. Its profile guides the build of the sorrel command.
func BenchmarkSession(b *testing.B) {
	for _, row := range benchRows() {
		b.Run(row.name, func(b *testing.B) { row.run(b, start(b, Options{}), nil) })
		if !slices.Contains([]string{"SET", "SET EX", "INCR", "list", "hash"}, row.name) {
			continue
		}
		b.Run(row.name+" with a journal", func(b *testing.B) {
			f := start(b, journalled(Options{}, maxUnsafe))
			taken := f.journal.NewQueue()
			row.run(b, f, func() {
				f.journal.MarkSafe(f.journal.Take(&taken))
				taken.Truncate(0)
			})
		})
	}
}

func (row benchRow) run(b *testing.B, f *fixture, flush func()) {
	b.Helper()
	const keys, depth, pipelines = 200_000, 24, 4096
	d := f.openSession(b)
	d.flush = flush
	d.exchange(encode("SCRIPT", "LOAD", takeScript) + encode("SCRIPT", "LOAD", retryScript))
	var key string
	request := func(template string, nextKey func() int) string {
		args := strings.Fields(template)
		for i, arg := range args {
			if strings.HasSuffix(arg, "{key}") {
				key = fmt.Sprintf("key:%010d", nextKey())
			}
			if prefix, placeholder, _ := strings.Cut(arg, "{"); placeholder == "n}" {
				args[i] = strconv.Itoa(rand.IntN(keys))
			} else if placeholder != "" {
				args[i] = prefix + key
			}
		}
		return encode(args...)
	}
	for i := range keys {
		d.exchange(request(row.fill, func() int { return i }))
	}
	input := make([]string, pipelines)
	for i := range pipelines * depth {
		input[i/depth] += request(row.requests[i%len(row.requests)], func() int { return rand.IntN(keys) })
	}
	for i := 0; b.Loop(); i++ {
		d.output = d.output[:0]
		d.feed(input[i%pipelines])
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*depth), "ns/command")
}
