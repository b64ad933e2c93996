package server

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/rdb/rdbtest"
	"github.com/sorrel-db/sorrel/internal/snapshot"
)

// bulkyValues make keys of about 400 kB, whose memory a snapshot holds on to.
func bulkyValues() map[string]func(key string) []string {
	return map[string]func(string) []string{
		"string": func(key string) []string { return []string{"SET", key, strings.Repeat("v", 400_000)} },
		"set": func(key string) []string {
			return append([]string{"SADD", key}, numbered(strings.Repeat("m", 1000), 400)...)
		},
	}
}

const bulkyKeys = 20

func (c testConn) fillBulky(write func(key string) []string) {
	for i := range bulkyKeys {
		c.do(write(fmt.Sprint("old", i))...)
	}
}

// limitToUsed sets a limit that just holds what there is.
func (f *fixture) limitToUsed(c testConn) {
	c.expect("OK", "CONFIG", "SET", "maxmemory", strconv.FormatInt(f.shared.Heap.Used(), 10), "maxmemory-policy", "allkeys-lru")
}

func TestEvictionDuringASnapshotTakesNoMoreThanUsual(t *testing.T) {
	for name, write := range bulkyValues() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := start(t, Options{})
			c := f.dial()
			c.fillBulky(write)
			want, s := rdbtest.Contents(t, c.Conn), f.cut(snapshot.Options{SpillDir: t.TempDir()})
			f.limitToUsed(c)
			before := f.shared.Keyspace.Evicted()
			const added = 6
			for i := range added {
				require.NotContains(t, c.do(write(fmt.Sprint("new", i))...).Text, "OOM")
			}
			require.InDelta(t, added, f.shared.Keyspace.Evicted()-before, added/2)
			rdbtest.RequireSame(t, want, contentsOfFile(t, f.write(s, func() {}), f.clock.Now()))
			f.awaitReclaimer()
		})
	}
}

func TestFlushedKeysDoNotCountAgainstTheLimit(t *testing.T) {
	t.Parallel()
	f, write := start(t, Options{}), bulkyValues()["string"]
	c := f.dial()
	c.fillBulky(write)
	f.limitToUsed(c)
	s := f.cut(snapshot.Options{SpillDir: t.TempDir()}) // which keeps them for as long as we like
	c.expect("OK", "FLUSHALL", "ASYNC")
	for i := range bulkyKeys / 2 {
		c.expect("OK", write(fmt.Sprint("new", i))...)
	}
	c.expect(strconv.Itoa(bulkyKeys/2), "DBSIZE")
	s.Close()
	f.awaitReclaimer()
}
