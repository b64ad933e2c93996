package server

import (
	"bufio"
	"bytes"
	"context"
	"flag"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/oracle/compare"
	"github.com/sorrel-db/sorrel/internal/rdb/load"
	"github.com/sorrel-db/sorrel/internal/rdb/rdbtest"
	"github.com/sorrel-db/sorrel/internal/snapshot"
)

var cutRounds = flag.Int("cuts", 1, "number of snapshots of each type under random writes; they follow -seed")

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

func (f *fixture) load(file []byte) {
	f.t.Helper()
	_, err := load.Load(f.t.Context(), bufio.NewReader(bytes.NewReader(file)), f.shared.Keyspace, load.Options{})
	require.NoError(f.t, err)
}

// contentsOfFile loads a file into a server whose clock stands where the fixture's did at the cut.
func contentsOfFile(t *testing.T, file []byte, now time.Time) map[string]string {
	t.Helper()
	f := start(t, Options{})
	f.clock.Advance(now.Sub(f.clock.Now()))
	f.load(file)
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

// Each snapshot starts from the same file. One that is abandoned halfway must leave nothing behind, which memcheck sees.
func TestSnapshotOutlivesTheEndOfAValue(t *testing.T) {
	for _, kind := range churns() {
		t.Run(kind.name, func(t *testing.T) {
			t.Parallel()
			f := start(t, Options{})
			kind.Rand = rand.New(rand.NewPCG(*replaySeed, 0))
			f.dial().pipeline(kind.setup())
			want := rdbtest.Contents(t, f.dial().Conn)
			for _, ending := range kind.endings {
				s := f.cut(snapshot.Options{SpillDir: t.TempDir()})
				f.dial().pipeline(kind.script(strings.ReplaceAll(ending, " K", " "+kind.key(0))))
				f.load(f.write(s, func() {}))
				rdbtest.RequireSame(t, want, rdbtest.Contents(t, f.dial().Conn))
			}

			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			s := f.cut(snapshot.Options{SpillDir: t.TempDir()})
			f.dial().pipeline(kind.requests(20, 0))
			pauses := 0
			_, err := s.WriteTo(meddler{ctx, func() {
				if pauses++; pauses == 3 {
					cancel()
				}
			}}, io.Discard)
			require.ErrorIs(t, err, context.Canceled)
		})
	}
}

func TestSnapshotKeepsWhatExpiresAfterItsCut(t *testing.T) {
	t.Parallel()
	f := start(t, Options{})
	c := f.dial()
	c.run("SET string v PX 10; HSETEX small PX 10 FIELDS 1 f v")
	c.pipeline([][]string{
		append([]string{"HSETEX", "large", "PX", "10", "FIELDS", "1500"}, numbered("field", 1500, "v")...),
		append([]string{"SADD", "set"}, numbered("member", 1500)...),
		{"PEXPIRE", "set", "10"},
	})
	want, now := rdbtest.Contents(t, c.Conn), f.clock.Now()
	s := f.cut(snapshot.Options{})
	f.clock.Advance(time.Second)
	f.await("the sweeper", func() bool { return f.shared.Keyspace.Summarize(0).Keys == 0 })
	rdbtest.RequireSame(t, want, contentsOfFile(t, f.write(s, func() {}), now))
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
		// Flushes and deletions would leave few keys to save.
		c.pipeline(slices.DeleteFunc(append(episode(), []string{"SET", "witness", "1"}), func(request []string) bool {
			return f.shared.Commands.Find([]byte(request[0])).ACL&command.ACLKeyspace != 0
		}))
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
