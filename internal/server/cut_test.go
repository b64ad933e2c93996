package server

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/oracle/compare"
	"github.com/sorrel-db/sorrel/internal/peer"
	"github.com/sorrel-db/sorrel/internal/peer/peertest"
	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/rdb/load"
	"github.com/sorrel-db/sorrel/internal/rdb/rdbtest"
	"github.com/sorrel-db/sorrel/internal/resptest"
	"github.com/sorrel-db/sorrel/internal/snapshot"
)

var cutRounds = flag.Int("cuts", 2, "number of snapshots of each type under random writes; they follow -seed")

// A meddler is a context that runs a function whenever the walker is between steps.
type meddler struct {
	context.Context //nolint:containedctx // it is one
	meddle          func()
}

func (m meddler) Err() error {
	m.meddle()
	return m.Context.Err()
}

func (f *fixture) cut(opts snapshot.Options) *snapshot.Snapshot {
	f.t.Helper()
	s, err := snapshot.Begin(f.shared.Keyspace, opts)
	require.NoError(f.t, err)
	f.t.Cleanup(s.Close)
	return s
}

func (f *fixture) write(s *snapshot.Snapshot, meddle func()) []byte {
	f.t.Helper()
	var file bytes.Buffer
	n, err := s.WriteTo(meddler{f.t.Context(), meddle}, &file)
	require.NoError(f.t, err)
	done := s.Progress()
	require.Equal(f.t, snapshot.Progress{Keys: done.TotalKeys, TotalKeys: done.TotalKeys, Bytes: int64(file.Len())}, done)
	require.Equal(f.t, done.Bytes, n)
	return file.Bytes()
}

// contentsOfFile loads a file into a server whose clock stands where the fixture's did at the cut.
func contentsOfFile(t *testing.T, file []byte, now time.Time) map[string]string {
	t.Helper()
	f := start(t, Options{})
	f.clock.Advance(now.Sub(f.clock.Now()))
	_, err := load.Load(t.Context(), bufio.NewReader(bytes.NewReader(file)), f.shared.Keyspace, load.Options{})
	require.NoError(t, err)
	defer func() { require.NoError(t, f.Close()) }()
	return rdbtest.Contents(t, f.dial().Conn)
}

func (c testConn) pipeline(requests [][]string) {
	c.t.Helper()
	_, err := c.Pipeline(requests)
	require.NoError(c.t, err)
}

func TestSnapshotOfLargeValuesEqualsItsCut(t *testing.T) {
	for _, kind := range churns() {
		t.Run(kind.name, func(t *testing.T) {
			t.Parallel()
			for round := range uint64(*cutRounds) {
				kind.Rand = rand.New(rand.NewPCG(*replaySeed, round))
				kind.check(t, round)
			}
		})
	}
}

func (k *churn) check(t *testing.T, round uint64) {
	t.Helper()
	f := start(t, Options{})
	defer func() { require.NoError(t, f.Close()) }()
	c := f.dial()
	c.pipeline(k.setup())
	c.pipeline(k.requests(50, 0))
	want, now := rdbtest.Contents(t, f.dial().Conn), f.clock.Now()
	s := f.cut(snapshot.Options{Compress: k.IntN(2) == 0, Checksum: true, SpillDir: t.TempDir()})

	// Some rounds change much before the walker comes, and others little but while it is in a large value.
	upheaval, busy, keys := k.IntN(3), 1+k.IntN(40), int64(0)
	c.pipeline(k.requests(k.IntN(2)*100, upheaval))
	file := f.write(s, func() {
		if k.IntN(busy) == 0 || keys > 0 && s.Progress().Keys == keys && k.IntN(3) == 0 {
			f.clock.Advance(time.Millisecond)
			c.pipeline(k.requests(1+k.IntN(3), upheaval))
		}
		keys = s.Progress().Keys
	})
	t.Logf("round %d", round)
	rdbtest.RequireSame(t, want, contentsOfFile(t, file, now))
}

// TestSnapshotEqualsItsCutUnderEveryCommand draws on the command table, so it finds any write that bypasses the cut.
func TestSnapshotEqualsItsCutUnderEveryCommand(t *testing.T) {
	t.Parallel()
	f := start(t, Options{}, compare.Config())
	table, err := compare.NewTable(f.shared.Commands)
	require.NoError(t, err)
	generator, err := table.Generator(*replaySeed, 2, compare.DataGroups()...)
	require.NoError(t, err)
	c, checker := f.dial(), f.dial()
	episode := func() (requests [][]string) {
		for _, request := range generator.Episode(400) {
			if spec := f.shared.Commands.Find([]byte(request[0])); spec != nil && !mayBlock(spec, request) {
				requests = append(requests, request)
			}
		}
		return requests
	}
	for range 2 * *cutRounds {
		c.pipeline(append(episode(), []string{"SET", "witness", "1"}))
		want, now, later := rdbtest.Contents(t, checker.Conn), f.clock.Now(), episode()
		file := f.write(f.cut(snapshot.Options{Compress: true}), func() {
			if n := min(len(later), 4); n > 0 {
				f.clock.Advance(time.Millisecond)
				c.pipeline(later[:n])
				later = later[n:]
			}
		})
		rdbtest.RequireSame(t, want, contentsOfFile(t, file, now))
	}
}

func TestSnapshotEqualsItsCutUnderConcurrentWriters(t *testing.T) {
	t.Parallel()
	f, kinds := start(t, Options{}), churns()
	c := f.dial()
	c.pipeline([][]string{append([]string{"MSET"}, numbered("key", 3000, "old")...)})
	for i, kind := range kinds {
		kind.Rand = rand.New(rand.NewPCG(*replaySeed, uint64(i)))
		c.pipeline(kind.setup())
	}
	want, now := rdbtest.Contents(t, c.Conn), f.clock.Now()
	s := f.cut(snapshot.Options{SpillDir: t.TempDir()})

	var writers sync.WaitGroup
	write := func(requests [][]string) {
		conn := f.dial()
		writers.Go(func() {
			_, err := conn.Pipeline(requests)
			assert.NoError(t, err)
		})
	}
	for _, kind := range kinds {
		write(kind.requests(150, 1))
	}
	write([][]string{append([]string{"MSET"}, numbered("key", 3000, "new")...)}) // a job
	file := f.write(s, func() {})
	writers.Wait()
	rdbtest.RequireSame(t, want, contentsOfFile(t, file, now))
}

func TestSnapshotSpillsAndFailsCleanly(t *testing.T) {
	t.Parallel()
	f := start(t, Options{})
	c := f.dial()
	overwrite := func(fill string) {
		c.expect("OK", append([]string{"MSET"}, numbered("key", 120, strings.Repeat(fill, 50_000))...)...)
	}
	overwrite("a")
	c.pipeline([][]string{append([]string{"SADD", "set"}, numbered("member", 2000)...), {"SETRANGE", "long", "100000", "a"}})
	want, dir := rdbtest.Contents(t, c.Conn), t.TempDir()

	s := f.cut(snapshot.Options{SpillDir: dir})
	_, err := snapshot.Begin(f.shared.Keyspace, snapshot.Options{})
	require.ErrorIs(t, err, keyspace.ErrCutOpen)
	overwrite("b")
	rdbtest.RequireSame(t, want, contentsOfFile(t, f.write(s, func() {}), f.clock.Now()))
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Empty(t, left)

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	s = f.cut(snapshot.Options{SpillDir: dir})
	c.expect("1", "SADD", "set", "more")
	_, err = s.WriteTo(cancelled, io.Discard)
	require.ErrorIs(t, err, context.Canceled)

	broken := errors.New("the sink broke")
	from, to := io.Pipe()
	require.NoError(t, from.CloseWithError(broken))
	s = f.cut(snapshot.Options{SpillDir: dir})
	c.pipeline([][]string{{"SADD", "set", "still more"}, {"APPEND", "long", "b"}, {"DEL", "set"}, {"FLUSHALL"}})
	_, err = s.WriteTo(t.Context(), to)
	require.ErrorIs(t, err, broken)
	f.await("the flushed keys to be freed", func() bool { return f.shared.Heap.Used() < 2<<20 })
}

func TestSnapshotHasTheLowestVersion(t *testing.T) {
	t.Parallel()
	f := start(t, Options{})
	c := f.dial()
	for _, step := range []struct{ request, redis, valkey string }{
		{"PING", "REDIS0011", "REDIS0011"},
		{"XADD s 1-0 a 1", "REDIS0011", "REDIS0011"},
		{"HSETEX h EX 100 FIELDS 1 a 1", "REDIS0012", "VALKEY080"},
		{"XADD i IDMP p m * a 1", "REDIS0013", `the stream "i" has state`},
		{"DEL i", "REDIS0012", "VALKEY080"},
		{"XGROUP CREATE s g 0", "REDIS0012", "VALKEY080"},
		{"XNACK s g FAIL IDS 1 1-0 FORCE", "REDIS0014", `the stream "s" has state`},
		{"DEL s h", "REDIS0011", "REDIS0011"},
	} {
		require.NotEqual(t, resptest.Error, c.do(strings.Fields(step.request)...).Kind, step.request)
		for dialect, want := range map[rdb.Dialect]string{rdb.Redis: step.redis, rdb.Valkey: step.valkey} {
			var file strings.Builder
			if _, err := f.cut(snapshot.Options{Dialect: dialect}).WriteTo(t.Context(), &file); err != nil {
				file.WriteString(err.Error())
			}
			require.True(t, strings.HasPrefix(file.String(), want), "after %s: %.40q", step.request, file.String())
		}
	}
}

func TestSnapshotKeepsUsageAndItsHeader(t *testing.T) {
	t.Parallel()
	from, to := start(t, Options{}), start(t, Options{})
	source, target := from.dial(), to.dial()
	header := snapshot.Header{Aux: []snapshot.Aux{{Name: "name", Value: "12"}}, Functions: [][]byte{[]byte("source")}}
	transfer := func() {
		var got snapshot.Header
		file := from.write(from.cut(snapshot.Options{AtCut: func() snapshot.Header { return header }}), func() {})
		_, err := load.Load(t.Context(), bufio.NewReader(bytes.NewReader(file)), to.shared.Keyspace, load.Options{
			OnAux: func(name, value string) error {
				got.Aux = append(got.Aux, snapshot.Aux{Name: name, Value: value})
				return nil
			},
			OnFunction: func(source []byte) error {
				got.Functions = append(got.Functions, bytes.Clone(source))
				return nil
			},
		})
		require.NoError(t, err)
		require.Equal(t, header, got)
	}
	source.expect("OK", "SET", "k", "v")
	from.clock.Advance(90 * time.Second)
	source.expect("90", "OBJECT", "IDLETIME", "k")
	transfer()
	target.expect("90", "OBJECT", "IDLETIME", "k")

	source.expect("OK", "CONFIG", "SET", "maxmemory-policy", "allkeys-lfu")
	target.expect("OK", "CONFIG", "SET", "maxmemory-policy", "allkeys-lfu")
	source.expect("OK", "RESTORE", "k", "0", source.do("DUMP", "k").Text, "REPLACE", "FREQ", "77")
	transfer()
	target.expect("77", "OBJECT", "FREQ", "k")
}

func TestPeersLoadSnapshotsAndDumps(t *testing.T) {
	peertest.Require(t)
	for _, c := range []struct {
		program  string
		dialect  rdb.Dialect
		features rdbtest.Features
	}{
		{peer.Redis, rdb.Redis, rdbtest.OfRedis},
		{peer.Redis, rdb.Redis, rdbtest.FieldDeadlines},
		{peer.Valkey, rdb.Redis, 0},
		{peer.Valkey, rdb.Valkey, rdbtest.OfValkey},
	} {
		t.Run(fmt.Sprint(c.program, "/", c.features), func(t *testing.T) {
			f, dir := start(t, Options{}, "rdb-dialect "+[]string{rdb.Redis: "redis", rdb.Valkey: "valkey"}[c.dialect]), t.TempDir()
			f.clock.Advance(time.Since(f.clock.Now()))
			from := f.dial()
			rdbtest.Fill(t, from.Conn, c.features, 2000)
			want, path := rdbtest.Contents(t, from.Conn), filepath.Join(dir, "dump.rdb")
			file := f.write(f.cut(snapshot.Options{Dialect: c.dialect, Compress: true, Checksum: c.features != 0}), func() {})
			require.NoError(t, os.WriteFile(path, file, 0o600))
			requireChecks(t, strings.Replace(c.program, "server", "check-rdb", 1), path)

			conn, err := resptest.Dial("tcp", peertest.Start(t, c.program, "--dir", dir, "--sanitize-dump-payload", "yes").Addr)
			require.NoError(t, err)
			defer conn.Close()
			to := testConn{conn, t}
			rdbtest.RequireSame(t, want, rdbtest.Contents(t, conn))

			to.expect("OK", "FLUSHALL")
			rdbtest.EachKey(t, from.Conn, func(db, key string) {
				to.expect("OK", "SELECT", db)
				deadline := strings.Replace(from.do("PEXPIRETIME", key).Text, "-1", "0", 1)
				to.expect("OK", "RESTORE", key, deadline, from.do("DUMP", key).Text, "ABSTTL")
			})
			rdbtest.RequireSame(t, want, rdbtest.Contents(t, conn))
		})
	}
}

// No peer here has RedisBloom, but the checker parses a module's fields.
func TestRedisChecksFilters(t *testing.T) {
	peertest.Require(t)
	f, path := start(t, Options{}), filepath.Join(t.TempDir(), "dump.rdb")
	rdbtest.Fill(t, f.dial().Conn, rdbtest.Filters, 600)
	require.NoError(t, os.WriteFile(path, f.write(f.cut(snapshot.Options{Checksum: true}), func() {}), 0o600))
	requireChecks(t, "redis-check-rdb", path)
}

func requireChecks(t *testing.T, checker, path string) {
	t.Helper()
	program, err := peer.Find(checker)
	require.NoError(t, err)
	report, err := exec.CommandContext(t.Context(), program, path).CombinedOutput()
	require.NoError(t, err, "%s", report)
}
