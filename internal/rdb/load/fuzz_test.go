package load_test

import (
	"bytes"
	"flag"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/rdb/load"
	"github.com/sorrel-db/sorrel/internal/rdb/lzf"
	"github.com/sorrel-db/sorrel/internal/rdb/rdbtest"
	"github.com/sorrel-db/sorrel/internal/resptest"
)

// TestMain changes the default of -fuzzminimizetime. Coverage here varies with goroutines and
// hash seeds, so the fuzzer would spend the whole minute on each new input, and try no others.
func TestMain(m *testing.M) {
	if err := flag.Set("test.fuzzminimizetime", "10x"); err != nil {
		panic(err)
	}
	m.Run()
}

// memoryCap allows for LZF, and then for a slice or a slot for every two bytes.
func memoryCap(input []byte) int { return 1<<20 + len(input)*lzf.MaxRatio*64 }

// allocated returns how much of the Go heap some work asks for, whether or not it keeps it.
func allocated(work func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

// seeds returns a type and a value for each encoding that Sorrel writes, each old one and each flaw.
func seeds(f *testing.F) (values [][]byte) {
	f.Helper()
	add := func(payload string) {
		if body, _, err := rdb.CutFooter([]byte(payload)); err == nil && len(body) < 1000 {
			values = append(values, body)
		}
	}
	c := dial(f)
	rdbtest.Fill(f, c, rdbtest.OfRedis|rdbtest.Filters, 40)
	rdbtest.EachKey(f, c, func(_, key string) {
		if reply, err := c.Do("DUMP", key); err == nil && strings.ContainsAny(key, ":k") {
			add(reply.Text)
		}
	})
	for _, e := range oldEncodings {
		add(e.payload)
	}
	for _, keys := range unsound() {
		for _, k := range keys {
			values = append(values, append(k[:1:1], k[len("t\x01k"):]...))
		}
	}
	return values
}

func dial(tb testing.TB) *resptest.Conn {
	tb.Helper()
	server, err := sorrel.Start(sorrel.Options{})
	require.NoError(tb, err)
	c, err := resptest.Dial("tcp", server.Addr())
	require.NoError(tb, err)
	tb.Cleanup(func() {
		require.NoError(tb, c.Close())
		require.NoError(tb, server.Close())
	})
	return c
}

func FuzzLoad(f *testing.F) {
	for _, value := range seeds(f) {
		f.Add(encode(rdb.AppendAux(nil, "a", "1"), rdb.AppendExpiry(nil, 2*start), value[:1], "k", value[1:]), false)
	}
	f.Add(key(rdb.TypeValkeyHashTTL, "k", 1, "f", "v", rdb.AppendMillis(nil, 2*start)), true)
	s := newStore()
	f.Cleanup(func() { s.close(f) })
	refusal := regexp.MustCompile("^offset |comes twice in database")
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // waking threads would cost more than the load
	f.Fuzz(func(t *testing.T, records []byte, ofValkey bool) {
		file := bytes.Join([][]byte{[]byte("REDIS0014"), records, {byte(rdb.OpEOF)}, make([]byte, 8)}, nil)
		if ofValkey {
			copy(file, "VALKEY080")
		}
		before := s.heap.Used()
		var err error
		require.Less(t, allocated(func() { _, err = s.load(file, load.Options{}) }), memoryCap(file))
		require.Less(t, int(s.heap.Used()-before), memoryCap(file))
		if err != nil {
			require.Regexp(t, refusal, err.Error())
		}
	})
}

// exercises read, change and empty a value of any type. Those for another type are refused.
const exercises = `COPY k twin REPLACE; LRANGE k 0 -1; LINSERT k AFTER a b; RPOP k 99999; SMEMBERS k; SADD k new; SPOP k 99999;
	HGETALL k; HSET k new 1; HEXPIRE k 9 FIELDS 1 new; HDEL k new f; ZRANGE k 0 -1 REV; ZADD k 1 new; ZPOPMIN k 99999;
	XINFO STREAM k FULL; XREVRANGE k + -; XADD k IDMP p new * f v; XAUTOCLAIM k g c 0 0; XREADGROUP GROUP g c CLAIM 0 STREAMS k >;
	XGROUP DELCONSUMER k g c; XTRIM k MAXLEN 1; BF.MADD k a b c; BF.INFO k; DEL k twin`

func FuzzRestore(f *testing.F) {
	for _, value := range seeds(f) {
		f.Add(value)
	}
	c := dial(f)
	var requests [][]string
	for line := range strings.SplitSeq(exercises, ";") {
		requests = append(requests, strings.Fields(line))
	}
	f.Fuzz(func(t *testing.T, value []byte) {
		payload := string(rdb.AppendFooter(bytes.Clone(value), rdb.Version14))
		var reply resptest.Reply
		var err error
		require.Less(t, allocated(func() { reply, err = c.Do("RESTORE", "k", "0", payload) }), memoryCap(value))
		require.NoError(t, err)
		if reply.Kind == resptest.Error {
			require.Contains(t, reply.Text, "Bad data format")
			return
		}
		if reply, err = c.Do("DUMP", "k"); err == nil && !reply.Nil {
			reply, err = c.Do("RESTORE", "twin", "0", reply.Text)
			require.Equal(t, "OK", reply.Text, "what was restored must be fit to save")
		}
		require.NoError(t, err)
		_, err = c.Pipeline(requests)
		require.NoError(t, err, "a command panicked")
	})
}
