// Package oracle runs behaviour tests whose answers were recorded from Redis.
// testdata/README.md, at the root of the repository, describes their dialect.
//
// Each file gets a fresh server. Only Record writes to the files, and it takes
// no server from its caller: it starts Redis itself, having checked that it is
// Redis. So the server under test can never supply its own expected answers.
package oracle

import (
	"flag"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/peer"
	"github.com/sorrel-db/sorrel/internal/peer/peertest"
	"github.com/sorrel-db/sorrel/internal/resptest"
)

const (
	// referenceVersion starts the --version output of the Redis that defines right behaviour.
	referenceVersion = "Redis server v=8.8."
	extension        = ".txt"
	// rewriteFlag belongs to datadriven, which has no other switch for writing files.
	rewriteFlag = "rewrite"
)

// Server is a running server, as a test file needs it.
type Server struct {
	Addr    string              // TCP host:port
	Advance func(time.Duration) // returns once that much time has passed for the server
	Nodes   []Node              // in place of Addr, for a cluster
}

// StartFunc starts an empty server that lives until t ends. The config is in
// the syntax of redis.conf.
type StartFunc func(t *testing.T, config string) Server

// Replay checks servers from start against the recordings in dir's subfolders.
func Replay(t *testing.T, dir string, start StartFunc) {
	t.Helper()
	runFiles(t, dir, start, false)
}

// Verify checks that Redis still gives the recorded answers. It skips the test
// where Redis is not installed.
func Verify(t *testing.T, dir string) {
	t.Helper()
	verify(t, dir, startRedis)
}

func verify(t *testing.T, dir string, start StartFunc) {
	t.Helper()
	peertest.Require(t)
	requireReference(t)
	Replay(t, dir, start)
}

// Record replaces the answers in dir's subfolders with those that Redis gives.
func Record(t *testing.T, dir string) {
	t.Helper()
	record(t, dir, startRedis)
}

func record(t *testing.T, dir string, start StartFunc) {
	t.Helper()
	requireReference(t)
	require.NoError(t, flag.Set(rewriteFlag, "true"))
	t.Cleanup(func() { require.NoError(t, flag.Set(rewriteFlag, "false")) })
	runFiles(t, dir, start, true)
}

// runFiles runs a parallel subtest, named folder/file, for each test file.
func runFiles(t *testing.T, dir string, start StartFunc, recording bool) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "*", "*"+extension))
	require.NoError(t, err)
	require.NotEmpty(t, paths, "no test files under %s", dir)
	for _, path := range paths {
		name := filepath.Base(filepath.Dir(path)) + "/" + strings.TrimSuffix(filepath.Base(path), extension)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := &script{t: t, start: start, conns: map[string]*resptest.Conn{}}
			datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
				t.Helper()
				if d.Rewrite && !recording {
					t.Fatalf("-%s would record the answers of the server under test; use -record", rewriteFlag)
				}
				output, err := s.execute(d)
				if err != nil {
					d.Fatalf(t, "%v", err)
				}
				return output
			})
			require.NoError(t, s.checkAllRead())
		})
	}
}

func requireReference(t *testing.T) {
	t.Helper()
	path, err := peer.Find(peer.Redis)
	require.NoError(t, err)
	version, err := exec.CommandContext(t.Context(), path, "--version").Output()
	require.NoError(t, err)
	if !strings.HasPrefix(string(version), referenceVersion) {
		t.Fatalf("%s reports %q, but answers come only from %q", path, version, referenceVersion)
	}
}

func startRedis(t *testing.T, config string) Server {
	t.Helper()
	var flags []string
	for _, line := range inputLines(config) {
		setting, err := splitWords(line)
		require.NoError(t, err, "config line %q", line)
		setting[0] = "--" + setting[0]
		flags = append(flags, setting...)
	}
	return Server{Addr: peertest.Start(t, peer.Redis, flags...).Addr, Advance: time.Sleep}
}
