package server

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/peer"
	"github.com/sorrel-db/sorrel/internal/peer/peertest"
	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/rdb/load"
	"github.com/sorrel-db/sorrel/internal/rdb/rdbtest"
	"github.com/sorrel-db/sorrel/internal/resptest"
	"github.com/sorrel-db/sorrel/internal/snapshot"
)

// fill adds to the usual keys some in forms that only Sorrel tells apart.
func (c testConn) fill(features rdbtest.Features) {
	c.t.Helper()
	rdbtest.Fill(c.t, c.Conn, features, 600)
	c.run("SETRANGE lent 200000 a; SADD bytes -5 3; HSET uncompressed f " + strings.Repeat("a", 200_000))
}

func TestEveryEncodingSurvivesASnapshotAndADump(t *testing.T) {
	t.Parallel()
	from, to := start(t, Options{}), start(t, Options{})
	source, target := from.dial(), to.dial()
	source.fill(rdbtest.OfRedis | rdbtest.Filters)
	want := rdbtest.Contents(t, source.Conn)
	to.load(from.write(from.cut(snapshot.Options{Compress: true, Checksum: true}), func() {}))
	rdbtest.RequireSame(t, want, rdbtest.Contents(t, target.Conn))
	source.requireRestores(target, want)
}

// requireRestores empties another server, and moves every key to it with DUMP and RESTORE.
func (c testConn) requireRestores(to testConn, want map[string]string) {
	c.t.Helper()
	to.expect("OK", "FLUSHALL")
	rdbtest.EachKey(c.t, c.Conn, func(db, key string) {
		to.expect("OK", "SELECT", db)
		deadline := strings.Replace(c.do("PEXPIRETIME", key).Text, "-1", "0", 1)
		to.expect("OK", "RESTORE", key, deadline, c.do("DUMP", key).Text, "ABSTTL")
	})
	rdbtest.RequireSame(c.t, want, rdbtest.Contents(c.t, to.Conn))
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
	c.run("XADD i IDMP p m * a 1; CONFIG SET rdb-dialect valkey")
	require.Contains(t, c.do("DUMP", "i").Text, "only rdb-dialect redis can hold")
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
			from.fill(c.features)
			want, path := rdbtest.Contents(t, from.Conn), filepath.Join(dir, "dump.rdb")
			file := f.write(f.cut(snapshot.Options{Dialect: c.dialect, Compress: true, Checksum: c.features != 0}), func() {})
			require.NoError(t, os.WriteFile(path, file, 0o600))
			requireChecks(t, strings.Replace(c.program, "server", "check-rdb", 1), path)

			conn, err := resptest.Dial("tcp", peertest.Start(t, c.program, "--dir", dir, "--sanitize-dump-payload", "yes").Addr)
			require.NoError(t, err)
			t.Cleanup(func() { _ = conn.Close() })
			rdbtest.RequireSame(t, want, rdbtest.Contents(t, conn))
			from.requireRestores(testConn{conn, t}, want)
		})
	}
}

// No peer here has RedisBloom, but the checker parses a module's fields.
func TestRedisChecksFilters(t *testing.T) {
	peertest.Require(t)
	f, path := start(t, Options{}), filepath.Join(t.TempDir(), "dump.rdb")
	f.dial().fill(rdbtest.Filters)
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
