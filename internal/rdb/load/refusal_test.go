package load_test

import (
	"bufio"
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/rdb/load"
)

func TestErrorsSayWhereAndWhy(t *testing.T) {
	flipped := fileOf(key(rdb.TypeString, "k", "v"))
	flipped[13] = 'w'
	moduleKey := rdb.AppendLength(key(rdb.TypeModule, "doc"), uint64(rdb.NewModuleID("ReJSON-RL", 3)))
	for want, file := range map[string][]byte{
		`offset 9: not an RDB file: it starts with "*1\r\n$4\r\nP"`:       []byte("*1\r\n$4\r\nPING\r\n"),
		`offset 9: the format REDIS0015 is not supported`:                 []byte("REDIS0015"),
		`offset 9: the format REDIS0080 is not supported`:                 []byte("REDIS0080"),
		`offset 10: a file that was saved while Valkey imported slots`:    []byte("VALKEY080\xf3"),
		`offset 12: key "k": Valkey's type numbered 24 is not supported`:  []byte("VALKEY080\x18\x01k"),
		`offset 23: the checksum is`:                                      flipped,
		`offset 23: key "doc": the type ReJSON-RL is not supported`:       fileOf(moduleKey),
		`offset 13: key "a\n": the type array is not supported`:           fileOf(key(rdb.TypeArray, "a\n")),
		`offset 19: key "k": metadata from a module is not supported`:     fileOf([]byte("\xf3\x01abcd\x00"), key(rdb.TypeString, "k", "v")),
		`offset 12: functions are not supported here`:                     fileOf(rdb.AppendFunction(nil, []byte("f"))),
		`offset 14: key "k": it is in database 16, but there are only 16`: fileOf(rdb.AppendSelectDB(nil, 16), key(rdb.TypeString, "k", "v")),
		`offset 12: key "k": the type numbered 99 is not supported`:       fileOf(key(99, "k")),
		`offset 17: key "k": a member or a field comes twice`:             fileOf(key(rdb.TypeSet, "k", 2, "a", "a"), manyKeys(9000), key(99, "later")),
		`key "key:7" comes twice in database 0`:                           fileOf(manyKeys(9000), key(rdb.TypeString, "key:7", "v")),
	} {
		_, err := openStore(t).load(file, load.Options{})
		require.ErrorContains(t, err, want)
	}
	_, err := load.Verify(t.Context(), bufio.NewReader(bytes.NewReader(fileOf(manyKeys(1), manyKeys(1)))), load.Options{})
	require.ErrorContains(t, err, "comes twice")
}

// streamOf returns a key with one node, whose entries have some times and one field, followed by some groups.
func streamOf(times []string, length, lastMs int, groups ...any) []byte {
	node := []string{fmt.Sprint(len(times)), "0", "1", "f", "0"}
	for _, ms := range times {
		node = append(node, "2", ms, "0", "v", "4")
	}
	return key(rdb.TypeStream5, "k", 1, string(rawID(0)), listpack(node...), length, lastMs, 0, 1, 0, 0, 0, length,
		encode(groups...), 100, 100, 0, 0, 0)
}

func rawID(ms uint64) []byte { return rdb.AppendStreamID(nil, ms, 0) }

// withGroup returns a stream with one group, which has one pending entry.
func withGroup(consumersAndReleased ...any) []byte {
	return streamOf([]string{"1"}, 1, 1, 1, "g", 1, 0, 1, 1, rawID(1), rdb.AppendMillis(nil, 5), 1, encode(consumersAndReleased...))
}

func consumer(name string, pending ...any) []byte {
	return encode(name, make([]byte, 16), len(pending), encode(pending...))
}

// unsound returns keys that are well framed, but would make values that break their types' rules.
func unsound() map[string][][]byte {
	long := strings.Repeat("x", 100)
	var members []any
	for i := range 600 {
		members = append(members, fmt.Sprint("m", i%599))
	}
	return map[string][][]byte{
		"comes twice": {
			key(rdb.TypeSet, "k", 2, "1", "1"), key(rdb.TypeSet, "k", 600, encode(members...)), key(rdb.TypeSet, "k", 3, "a", long, "a"),
			key(rdb.TypeSet, "k", 600, bytes.Repeat(encode("a"), 600)), key(rdb.TypeSetListpack, "k", listpack("a", "b", "a")),
			key(rdb.TypeHash, "k", 2, "f", "a", "f", "b"), key(rdb.TypeHash, "k", 2, "f", "a", "f", long),
			key(rdb.TypeHashListpackTTLPreGA, "k", listpack("f", long, "5", "f", "b", "6")),
			key(rdb.TypeZSet2, "k", 2, "a", 1.0, "a", 2.0), key(rdb.TypeZSet2, "k", 3, "a", 1.0, long, 1.0, "a", 2.0),
		},
		"not a number": {
			key(rdb.TypeZSet2, "k", 2, long, 1.0, "a", math.NaN()), key(rdb.TypeZSet, "k", 1, "a", []byte{253}),
			key(rdb.TypeZSetListpack, "k", listpack("a", "nan")),
		},
		"malformed": {
			key(rdb.TypeHashListpack, "k", listpack("a", "b", "c")), key(rdb.TypeSetListpack, "k", "\x09\x00\x00\x00\x02\x00\x01\x01\xff"),
			key(rdb.TypeSetListpack, "k", "\x09\x00\x00\x00\x01\x00\x85\x01\xff"), key(rdb.TypeSetIntset, "k", "\x00\x00\x00\x00\x01\x00\x00\x00"),
			key(rdb.TypeHashZipmap, "k", "\x01\x01a\x05\x00b\xff"),
		},
		"out of order": {
			key(rdb.TypeSetIntset, "k", "\x02\x00\x00\x00\x02\x00\x00\x00\x05\x00\x05\x00"),
			streamOf([]string{"2", "1"}, 2, 2, 0), streamOf([]string{"0"}, 1, 2, 0), streamOf([]string{"1", "3"}, 2, 2, 0),
		},
		"miscounts": {streamOf([]string{"1"}, 2, 1, 0)},
		"exactly one owner": {
			withGroup(0, 0), withGroup(1, consumer("c", rawID(2)), 0), withGroup(2, consumer("c", rawID(1)), consumer("d", rawID(1)), 0),
			withGroup(1, consumer("c", rawID(1)), 1, rawID(1)), withGroup(0, 2, rawID(1), rawID(1)),
		},
		"of one name": {
			withGroup(2, consumer("c", rawID(1)), consumer("c"), 0),
			streamOf([]string{"1"}, 1, 1, 2, bytes.Repeat(encode("g", 0, 0, 0, 0, 0, 0), 2)),
		},
		"negative":       {key(rdb.TypeHashListpackTTLPreGA, "k", listpack("f", "v", "-5"))},
		"damaged LZF":    {key(rdb.TypeString, "k", []byte{0xC3}, 2, rdb.MaxString, []byte("\x00a"))},
		"past the limit": {key(rdb.TypeString, "k", 1<<40)},
		"unexpected EOF": {key(rdb.TypeString, "k", rdb.MaxString), slices.Concat(key(rdb.TypeHash, "k", 1<<60), encode("f", 1<<20))},
	}
}

func TestRefusesUnsoundValues(t *testing.T) {
	s := openStore(t)
	for _, sound := range [][]byte{withGroup(1, consumer("c", rawID(1)), 0), withGroup(0, 1, rawID(1))} {
		_, err := s.load(fileOf(sound), load.Options{})
		require.NoError(t, err)
	}
	used := s.heap.Used()
	for want, keys := range unsound() {
		for i, k := range keys {
			_, err := s.load(fileOf(k), load.Options{})
			require.ErrorContains(t, err, want, i)
			require.ErrorContains(t, err, `key "k"`)
		}
	}
	require.LessOrEqual(t, s.heap.Used(), used, "memory leaked")
}
