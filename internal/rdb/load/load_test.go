package load_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/rdb/load"
	"github.com/sorrel-db/sorrel/internal/value"
)

func manyKeys(n int) (records []byte) {
	for i := range n {
		records = append(records, key(rdb.TypeString, fmt.Sprint("key:", i), "value")...)
	}
	return records
}

func TestLeavesWhatFollowsTheFile(t *testing.T) {
	const rest = "*1\r\n$4\r\nPING\r\n"
	withoutChecksum := slices.Concat([]byte("REDIS0004"), manyKeys(3), []byte{byte(rdb.OpEOF)})
	for _, file := range [][]byte{fileOf(), withoutChecksum, readFile(t, "testdata", "redis-8.8.rdb")} {
		for _, wrap := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.DataErrReader, iotest.HalfReader} {
			in := bufio.NewReader(wrap(strings.NewReader(string(file) + rest)))
			summary, err := load.Load(t.Context(), in, openStore(t).ks, load.Options{})
			require.NoError(t, err)
			require.EqualValues(t, len(file), summary.Bytes)
			left, err := io.ReadAll(in)
			require.NoError(t, err)
			require.Equal(t, rest, string(left))
		}
	}
}

func TestReportsAllThatIsNotAKey(t *testing.T) {
	search := rdb.AppendLength([]byte{byte(rdb.OpModuleAux)}, uint64(rdb.NewModuleID("ft_index0", 3)))
	search = rdb.AppendModuleEnd(rdb.AppendModuleDouble(rdb.AppendModuleUint(search, 2), 1))
	file := fileOf(rdb.AppendAux(nil, "ctime", "12"), search, search, rdb.AppendFunction(nil, []byte("#!lua")),
		rdb.AppendResizeDB(nil, 1<<60, 1<<60), encode([]byte{byte(rdb.OpSlotInfo)}, 1, 2, 3),
		key(rdb.TypeSet, "empty", 0), key(rdb.TypeList, "list", 1, "a"))
	var heard []string
	var progress int64
	summary, err := openStore(t).load(file, load.Options{
		OnAux:      func(name, text string) error { heard = append(heard, name, text); return nil },
		OnFunction: func(source []byte) error { heard = append(heard, string(source)); return nil },
		Progress:   func(bytes int64) { progress = bytes },
	})
	require.NoError(t, err)
	require.Equal(t, []string{"ctime", "12", "#!lua"}, heard)
	require.Equal(t, load.Summary{
		Version: rdb.Version14, Bytes: progress, Functions: 1, IgnoredModules: []string{"ft_index0"},
		Counts: load.Counts{Keys: 1, Kinds: [value.NumKinds]int64{value.List: 1}, Empty: 1},
	}, summary)
}

func TestDeadlinesFire(t *testing.T) {
	file := fileOf(manyKeys(5000),
		rdb.AppendExpiry(nil, start-1), key(rdb.TypeString, "past", "a"),
		rdb.AppendExpiry(nil, start+1000), key(rdb.TypeString, "millis", "a"),
		[]byte{byte(rdb.OpExpirySeconds), 0x01, 0xD2, 0x49, 0x6B}, key(rdb.TypeString, "seconds", "a"),
		key(rdb.TypeHashTTL, "small", rdb.AppendMillis(nil, start+500), 1, 1, "f", "v"),
		key(rdb.TypeHashTTLPreGA, "large", 2, start+500, "f", strings.Repeat("v", 100), start+600, "g", "v"))
	s := openStore(t)
	summary, err := s.load(file, load.Options{})
	require.NoError(t, err)
	require.EqualValues(t, 1, summary.Expired)
	require.Equal(t, keyspace.Summary{Keys: 5004, Volatile: 2, MeanTTL: 1000, Timed: 2}, s.ks.Summarize(0))
	s.clock.Advance(1001 * time.Millisecond)
	require.Equal(t, keyspace.Summary{Keys: 5000}, s.ks.Summarize(0))

	summary, err = openStore(t).load(file, load.Options{KeepExpired: true})
	require.NoError(t, err)
	require.EqualValues(t, 5005, summary.Keys)
}

func TestUsageCarriesOver(t *testing.T) {
	file := fileOf(rdb.AppendIdle(nil, 90), rdb.AppendFreq(nil, 77), key(rdb.TypeString, "k", "v"))
	for _, policy := range []keyspace.UsagePolicy{{}, {Ranking: keyspace.LeastFrequentlyUsed}} {
		s := openStore(t)
		s.ks.SetUsagePolicy(policy)
		_, err := s.load(file, load.Options{})
		require.NoError(t, err)
		s.inspect(t, "k", func(o keyspace.Object) {
			idle, _ := o.Idle()
			if frequency, counts := o.Frequency(); counts {
				require.Equal(t, 77, frequency)
			} else {
				require.Equal(t, 90*time.Second, idle)
			}
		})
	}
}

func TestKeysTooLongToFrame(t *testing.T) {
	long := strings.Repeat("x", 5<<20)
	s := openStore(t)
	summary, err := s.load(fileOf(manyKeys(9), key(rdb.TypeList, "12", 3, long, long, "7"), key(rdb.TypeString, "s", long+long)), load.Options{})
	require.NoError(t, err)
	require.EqualValues(t, 11, summary.Keys)
	for _, name := range []string{"12", "s"} {
		s.inspect(t, name, func(o keyspace.Object) { require.InEpsilon(t, 2*len(long), o.Bytes(), 0.01) })
	}
}

func TestOnlyASoundFileReplacesTheKeys(t *testing.T) {
	s, file := openStore(t), readFile(t, "testdata", "redis-8.8.rdb")
	_, err := s.load(fileOf(rdb.AppendSelectDB(nil, 5), manyKeys(3)), load.Options{})
	require.NoError(t, err)
	for end := 0; end < len(file); end += 1 + end/3 {
		_, err := s.load(file[:end], load.Options{})
		require.ErrorIs(t, err, io.ErrUnexpectedEOF, end)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = load.Load(cancelled, bufio.NewReader(bytes.NewReader(file)), s.ks, load.Options{})
	require.ErrorIs(t, err, context.Canceled)
	broken := errors.New("the disk is broken")
	_, err = load.Load(t.Context(), bufio.NewReader(io.MultiReader(bytes.NewReader(file[:999]), iotest.ErrReader(broken))), s.ks, load.Options{})
	require.ErrorIs(t, err, broken)
	require.Equal(t, []int{0, 3}, []int{s.ks.Summarize(0).Keys, s.ks.Summarize(5).Keys})

	loaded, err := s.load(file, load.Options{})
	require.NoError(t, err)
	require.Zero(t, s.ks.Summarize(5).Keys)
	verified, err := load.Verify(t.Context(), bufio.NewReader(bytes.NewReader(file)), load.Options{})
	require.NoError(t, err)
	require.Equal(t, loaded, verified)
}

func TestAllocatesNothingForEachKey(t *testing.T) {
	const each = 4000
	records := manyKeys(each)
	for i := range each {
		pairs := listpack("a", "1", "b", "2")
		records = append(records, slices.Concat(key(rdb.TypeHashListpack, fmt.Sprint("h", i), pairs), key(rdb.TypeZSetListpack, fmt.Sprint("z", i), pairs),
			key(rdb.TypeSetListpack, fmt.Sprint("s", i), pairs), key(rdb.TypeListQuicklist2, fmt.Sprint("l", i), 1, rdb.NodePacked, pairs))...)
	}
	s, file := openStore(t), fileOf(records)
	require.Less(t, testing.AllocsPerRun(1, func() {
		_, err := s.load(file, load.Options{})
		require.NoError(t, err)
	}), each/4.0)
}
