//go:build unix

package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/version"
)

// calledAs gives the program the name that a link would.
func calledAs(t *testing.T, name string, args ...string) *program {
	t.Helper()
	p := newProgram(t, args...)
	p.Args[0] = filepath.Join("/usr/bin", name)
	return p
}

func TestAnswersToTheNamesOfRedisPrograms(t *testing.T) {
	files, err := filepath.Abs(fixture)
	require.NoError(t, err)
	snapshot, manifest := files+"/dump.rdb", files+"/appendonlydir/appendonly.aof.manifest"
	for _, c := range []struct {
		line []string
		ok   bool
		want string // on standard output if ok, or else on standard error
	}{
		{[]string{"redis-server", "--version"}, true, "Redis server v=" + version.Redis + " sha="},
		{[]string{"Valkey-Sentinel.EXE", "-v"}, true, "sorrel=" + version.Sorrel},
		{[]string{"sorrel", "redis-server", "-v"}, true, "Redis server v="},
		{[]string{"other-server", "-v"}, true, "Sorrel server v="},
		{[]string{"redis-server", "--help"}, false, "usage: redis-server [redis.conf]"},
		{[]string{"redis-server", "--test-memory", "1"}, false, "--test-memory is not supported"},
		{[]string{"sorrel", "--check-system"}, false, "--check-system is not supported"},
		{[]string{"redis-server", "check"}, false, `check": no such file`},
		{[]string{"redis-cli", "--version"}, true, "redis-cli " + version.Redis},
		{[]string{"valkey-cli", "-h", "127.0.0.1", "-s", "absent.sock", "PING"}, false, "Could not connect"},
		{[]string{"redis-benchmark", "-q"}, false, "redis-benchmark is not"},
		{[]string{"redis-check-rdb", snapshot}, true, "8 keys"},
		{[]string{"redis-check-rdb", os.DevNull}, false, os.DevNull},
		{[]string{"redis-check-rdb", files + "/appendonlydir/appendonly.aof.2.incr.aof"}, false, "incr.aof"},
		{[]string{"redis-check-rdb"}, false, "usage: redis-check-rdb FILE"},
		{[]string{"valkey-check-aof", manifest}, true, "OK"},
		{[]string{"redis-check-aof", "--fix", manifest}, false, "sorrel check --fix"},
		{[]string{"redis-check-aof", "--truncate-to-timestamp", "1", manifest}, false, "--truncate-to-timestamp is not supported"},
		{[]string{"redis-check-aof", manifest, "--fix"}, false, "usage: redis-check-aof"},
	} {
		p := calledAs(t, c.line[0], c.line[1:]...)
		if err := p.Run(); c.ok {
			require.NoError(t, err, "%s: %s", c.line, &p.stderr)
			require.Contains(t, p.stdout.String(), c.want, c.line)
		} else {
			require.EqualError(t, err, "exit status 1", c.line)
			require.Contains(t, p.stderr.String(), c.want, c.line)
		}
	}
}

func TestTheNameChoosesTheMode(t *testing.T) {
	for _, c := range []struct {
		name, flags, mode string
	}{
		{"redis-server", "-", "standalone"},
		{"redis-server", "--sentinel", "sentinel"},
		{"redis-sentinel", "-", "sentinel"},
		{"valkey-sentinel", "--sentinel", "sentinel"},
	} {
		port, release := holdPort(t)
		p := calledAs(t, c.name, "the.conf", "--port", port, c.flags)
		require.NoError(t, os.WriteFile(p.path("the.conf"), []byte("bind 127.0.0.1\npidfile pid\n"), 0o600))
		release()
		reply, err := p.serve(t, port).Do("INFO", "server")
		require.NoError(t, err)
		require.Contains(t, reply.Text, "redis_mode:"+c.mode, c)
	}
}
