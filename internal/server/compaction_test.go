package server

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/rdb/rdbtest"
	"github.com/sorrel-db/sorrel/internal/snapshot"
)

var compactionRounds = flag.Int("compactions", 1, "number of compactions of each type under random writes; they follow -seed")

// scattered sets up a churn's values, and frees copies of them whose blocks lay between theirs.
func (k *churn) scattered(copies int) (requests [][]string) {
	setup := k.setup()
	if k.name == "stream" {
		for range 100 {
			setup = append(setup, k.script("XADD K IDMP S N * M M; XADD K IDMP N N * f M; XREADGROUP GROUP g N COUNT 2 STREAMS K >; XGROUP CREATE K N $")...)
		}
	}
	deletion := []string{"DEL"}
	for i := range 2 * copies {
		deletion = append(deletion, fmt.Sprint(k.key(i%2), "-", i/2))
	}
	for _, request := range setup {
		key, pieces := slices.IndexFunc(request, func(word string) bool { return strings.HasPrefix(word, k.name) }), [][]string{request}
		if len(request) == 2+churnSize {
			pieces = nil
			for piece := range slices.Chunk(request[2:], 100) {
				pieces = append(pieces, slices.Concat(request[:2], piece))
			}
		}
		for _, piece := range pieces {
			requests = append(requests, piece)
			for i := 0; i < copies && key > 0; i++ {
				twin := slices.Clone(piece)
				twin[key] = fmt.Sprint(twin[key], "-", i)
				requests = append(requests, twin)
			}
		}
	}
	return append(requests, deletion)
}

func (f *fixture) awaitReclaimer() {
	f.await("deleted values to be freed", func() bool { return f.shared.Heap.Excused() == 0 })
}

// makeSpare gives each size a slab that is all but empty, so that even its rarest blocks have somewhere to go.
func makeSpare(heap *mem.Heap) (undo func()) {
	const slab, largest = 64 << 10, 9000
	cache, kept := heap.NewCache(), map[mem.Ref]int{}
	for size := 24; size < largest; size = mem.BlockSize(size + 1) {
		blocks := make([]mem.Ref, 2*slab/size)
		for i := range blocks {
			blocks[i] = cache.Alloc(size)
		}
		kept[blocks[len(blocks)-1]] = size
		for _, ref := range blocks[:len(blocks)-1] {
			cache.Free(ref, size)
		}
	}
	cache.Drain()
	return func() {
		for ref, size := range kept {
			cache.Free(ref, size)
		}
		cache.Drain()
	}
}

// The memcheck tag makes this catch a stale Ref at its first use.
func TestCompactedValuesEqualThoseLeftAlone(t *testing.T) {
	for _, kind := range churns() {
		t.Run(kind.name, func(t *testing.T) {
			t.Parallel()
			// The two servers would choose differently.
			isRandom := func(pattern string) bool { return strings.Contains(pattern, "SPOP") }
			kind.changes, kind.endings = slices.DeleteFunc(kind.changes, isRandom), slices.DeleteFunc(kind.endings, isRandom)
			for round := range uint64(*compactionRounds) {
				kind.Rand = rand.New(rand.NewPCG(*replaySeed, round))
				kind.checkCompaction(t, round)
			}
		})
	}
}

func (k *churn) checkCompaction(t *testing.T, round uint64) {
	t.Helper()
	f, control := start(t, Options{}), start(t, Options{})
	defer func() { require.NoError(t, f.Close()) }()
	defer func() { require.NoError(t, control.Close()) }()
	conns := []testConn{f.dial(), control.dial()}
	both := func(requests [][]string) {
		for _, c := range conns {
			c.pipeline(requests)
		}
	}
	both(k.scattered(1))
	f.awaitReclaimer()
	defer makeSpare(f.shared.Heap)()
	for f.shared.Keyspace.Compact() {
		if k.IntN(3) == 0 {
			both(k.requests(1, int(round%3)))
		}
	}
	both(k.requests(50, 0))
	t.Logf("round %d", round)
	rdbtest.RequireSame(t, rdbtest.Contents(t, control.dial().Conn), rdbtest.Contents(t, f.dial().Conn))
}

func TestCompactionSparesFrozenValues(t *testing.T) {
	t.Parallel()
	f := start(t, Options{})
	c, kinds := f.dial(), churns()
	for _, kind := range kinds {
		kind.Rand = rand.New(rand.NewPCG(*replaySeed, 0))
		c.pipeline(kind.scattered(1))
	}
	f.awaitReclaimer()
	defer makeSpare(f.shared.Heap)()
	want, s := rdbtest.Contents(t, c.Conn), f.cut(snapshot.Options{SpillDir: t.TempDir()})
	for _, kind := range kinds {
		c.pipeline(kind.requests(10, 0))
	}
	for f.shared.Keyspace.Compact() {
	}
	file := f.write(s, func() { f.shared.Keyspace.Compact() })
	rdbtest.RequireSame(t, want, contentsOfFile(t, file, f.clock.Now()))
}

func TestCompactionFreesWhatLargeValuesLeave(t *testing.T) {
	const keys = 600
	for name, fill := range map[string]func(key string, turn int) []string{
		"list": func(key string, _ int) []string { return append([]string{"RPUSH", key}, numbered("element", 100)...) },
		"set": func(key string, turn int) []string {
			return append([]string{"SADD", key}, numbered(fmt.Sprint(strings.Repeat("m", 100), turn), 20)...)
		},
		"hash": func(key string, turn int) []string {
			return append([]string{"HSETEX", key, "EX", "100", "FIELDS", "10"}, numbered(fmt.Sprint(turn, "f"), 10, strings.Repeat("v", 200))...)
		},
		"zset": func(key string, turn int) []string {
			return []string{"ZADD", key, "1", fmt.Sprint(strings.Repeat("m", 900), turn), "2", fmt.Sprint(strings.Repeat("n", 900), turn)}
		},
		"stream": func(key string, _ int) []string { return []string{"XADD", key, "*", "f", strings.Repeat("v", 2500)} },
		"bloom":  func(key string, _ int) []string { return []string{"BF.INSERT", key, "CAPACITY", "5000", "ITEMS", "a"} },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := start(t, Options{})
			requests, deletion := [][]string{}, []string{"DEL"}
			for i := range 3 * keys {
				requests = append(requests, fill(fmt.Sprint(i%keys), i/keys))
				if i < keys && i%5 > 0 {
					deletion = append(deletion, fmt.Sprint(i))
				}
			}
			f.dial().pipeline(append(requests, deletion))
			f.awaitReclaimer()
			before := f.shared.Heap.Slack().Spare
			require.Greater(t, before, int64(1<<20))
			for f.shared.Keyspace.Compact() {
			}
			require.Less(t, f.shared.Heap.Slack().Spare, before/3)
		})
	}
}
