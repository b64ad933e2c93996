//go:build unix

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/peer"
	"github.com/sorrel-db/sorrel/internal/peer/peertest"
)

// requireStarts tries a file as it is, and as Windows saves it. The options only keep the server within the test's folder and port.
func requireStarts(t *testing.T, path string) {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	// Here as in Redis the folder must exist, and a package's may not.
	text = regexp.MustCompile(`(?m)^dir /.*`).ReplaceAll(text, []byte("dir ./"))
	for _, variant := range []string{string(text), "\ufeff" + strings.ReplaceAll(string(text), "\n", "\r\n")} {
		dir := t.TempDir()
		p, port := onFreePort(t, "redis.conf", "--dir", dir, "--logfile", "", "--daemonize", "no")
		p.Dir = dir
		require.NoError(t, os.WriteFile(p.path("redis.conf"), []byte(variant), 0o600))
		require.Equal(t, `["appendonly", "no"]`, p.client(t, port).Ask("CONFIG", "GET", "appendonly").String())
	}
}

func TestStartsWithTheStockDirectives(t *testing.T) { requireStarts(t, "testdata/stock.conf") }

func TestStartsWithTheFileThatRedisShips(t *testing.T) {
	peertest.Require(t)
	program, err := peer.Find(peer.Redis)
	require.NoError(t, err)
	program, err = filepath.EvalSymlinks(program)
	require.NoError(t, err)
	requireStarts(t, filepath.Join(program, "../../etc/redis.conf"))
}
