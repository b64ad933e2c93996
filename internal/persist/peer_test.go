package persist_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/peer"
	"github.com/sorrel-db/sorrel/internal/peer/peertest"
	"github.com/sorrel-db/sorrel/internal/rdb/rdbtest"
)

const large = 600

func TestFoldersMoveToAndFromThePeers(t *testing.T) {
	peertest.Require(t)
	t.Parallel()
	for dialect, features := range map[string]rdbtest.Features{"redis": rdbtest.OfRedis, "valkey": rdbtest.OfValkey} {
		server := dialect + "-server"
		// Each fills the files in another way: with commands, with a base, or with a dump.
		for _, finish := range []string{"PING", "BGREWRITEAOF", "SAVE"} {
			appendOnly := map[bool]string{true: "yes", false: "no"}[finish != "SAVE"]
			var unlogged []string
			if finish == "PING" {
				unlogged = []string{"seen-time", "active-time", "iids-duplicates"} // no server's commands carry them
			}
			fill := func(c client, features rdbtest.Features) map[string]string {
				rdbtest.Fill(c.t, c.Conn, features, large)
				_, err := c.Do("FUNCTION", "LOAD", library)
				require.NoError(c.t, err)
				c.do(finish)
				c.awaitIdle()
				return rdbtest.Contents(c.t, c.Conn, unlogged...)
			}
			compare := func(c client, want map[string]string) {
				rdbtest.RequireSame(c.t, want, rdbtest.Contents(c.t, c.Conn, unlogged...))
				c.expect("FCALL seven 0", "7")
			}

			t.Run("from "+dialect+" after "+finish, func(t *testing.T) {
				t.Parallel()
				f := onRealDisk(t)
				p := peertest.Start(t, server, "--dir", f.dir, "--appendonly", appendOnly, "--aof-timestamp-enabled", "yes")
				want := fill(dial(t, p.Addr), features)
				require.NoError(t, p.Stop())
				f.clock.Advance(time.Since(f.clock.Now())) // past the times of the peer's deliveries
				f.start("rdb-dialect " + dialect).stop()
				compare(f.start("rdb-dialect "+dialect).client, want)
			})
			t.Run("to "+dialect+" after "+finish, func(t *testing.T) {
				t.Parallel()
				f := onRealDisk(t)
				s := f.start("appendonly "+appendOnly, "rdb-dialect "+dialect)
				want := fill(s.client, features)
				s.stop()
				tool, file := dialect+"-check-aof", manifest
				if appendOnly == "no" {
					tool, file = dialect+"-check-rdb", dump
				}
				path, err := peer.Find(tool)
				require.NoError(t, err)
				out, err := exec.Command(path, f.path(file)).CombinedOutput()
				// Valkey's tool takes a base of version 80 for commands, even one of its own.
				if tool != "valkey-check-aof" || finish != "BGREWRITEAOF" {
					require.NoError(t, err, string(out))
				}
				compare(dial(t, peertest.Start(t, server, "--dir", f.dir, "--appendonly", appendOnly).Addr), want)
			})
		}
	}
}

var addFixture = flag.String("add-fixture", "", "write this version's files to a new folder of this `name` in testdata")

// TestFoldersOfEarlierVersionsLoad opens files that must never be written again: each folder stands for a release.
func TestFoldersOfEarlierVersionsLoad(t *testing.T) {
	t.Parallel()
	if *addFixture != "" {
		writeFixture(t, filepath.Join("testdata", *addFixture))
	}
	versions, err := filepath.Glob("testdata/*")
	require.NoError(t, err)
	require.NotEmpty(t, versions)
	for _, version := range versions {
		for directive, counter := range map[string]string{"appendonly yes": `"3"`, "appendonly no": `"2"`} {
			f := onRealDisk(t)
			require.NoError(t, os.CopyFS(f.dir, os.DirFS(version)))
			f.start(directive).expect("GET counter", counter, "LRANGE list 0 -1", `["a", "b"]`, "HGET hash f", `"v"`,
				"HEXPIRETIME hash FIELDS 1 f", "[4102444800]", "SMEMBERS set", `["1", "2"]`, "ZSCORE zset m", `"1.5"`,
				"XPENDING stream g", `[1, "1-1", "1-1", [["c", "1"]]]`, "BF.EXISTS filter x", "1", "FCALL seven 0", "7",
				"SELECT 3", "OK", "EXPIRETIME timed", "4102444800")
		}
	}
}

// writeFixture leaves a base, a later dump, and an increment that goes past that.
func writeFixture(t *testing.T, path string) {
	t.Helper()
	require.NoError(t, os.MkdirAll("testdata", 0o755))
	require.NoError(t, os.Mkdir(path, 0o755))
	f := onRealDisk(t)
	f.dir = path
	s := f.start()
	_, err := s.Do("FUNCTION", "LOAD", library)
	require.NoError(t, err)
	for command := range strings.SplitSeq("INCR counter;RPUSH list a b;HSETEX hash EXAT 4102444800 FIELDS 1 f v;SADD set 1 2;"+
		"ZADD zset 1.5 m;XADD stream 1-1 f v;XGROUP CREATE stream g 0;BF.ADD filter x;BGREWRITEAOF;XREADGROUP GROUP g c STREAMS stream >;"+
		"MULTI;INCR counter;SELECT 3;SET timed v EXAT 4102444800;SELECT 0;EXEC;SAVE;INCR counter", ";") {
		require.NotContains(t, s.do(command), "(error)")
		if command == "BGREWRITEAOF" {
			s.awaitIdle()
		}
	}
	s.stop()
	require.NoError(t, os.Remove(f.path(dump+".lock")))
	require.NoError(t, os.Remove(f.path("appendonlydir/appendonly.aof.lock")))
}
