package replication_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/command/commandtest"
	"github.com/sorrel-db/sorrel/internal/peer"
	"github.com/sorrel-db/sorrel/internal/peer/peertest"
)

func startSentinel(t *testing.T, primary *node) *node {
	t.Helper()
	peertest.Require(t)
	program, err := peer.Find(peer.Redis)
	require.NoError(t, err)
	dir, port := t.TempDir(), peertest.FreePort(t)
	file := filepath.Join(dir, "sentinel.conf")
	settings := fmt.Appendf(nil, "bind 127.0.0.1\nport %s\ndir %q\nsentinel monitor main %s 1\nsentinel down-after-milliseconds main 500\n",
		port, dir, words(primary.addr))
	require.NoError(t, os.WriteFile(file, settings, 0o600))
	cmd := exec.CommandContext(t.Context(), program, file, "--sentinel")
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the context has killed it
	addr := net.JoinHostPort("127.0.0.1", port)
	commandtest.Until(t, "the sentinel listens", func() bool {
		conn, err := net.Dial("tcp", addr)
		return err == nil && conn.Close() == nil
	})
	return &node{Client: commandtest.Dial(t, addr), t: t, addr: addr}
}

func TestRedisSentinelManagesSorrel(t *testing.T) {
	t.Parallel()
	primary, preferred, other := start(t), start(t, "replica-priority 1"), start(t)
	preferred.follow(primary.addr)
	other.follow(primary.addr)
	sentinel := startSentinel(t, primary)
	commandtest.Until(t, "the sentinel knows both replicas", func() bool {
		return strings.Count(sentinel.do("SENTINEL REPLICAS main"), `"master-link-status", "ok"`) == 2
	})
	primary.expect("SET a 1", "WAIT 2 0 => 2")
	require.NoError(t, primary.server.Close())

	_, port, _ := net.SplitHostPort(preferred.addr)
	commandtest.Until(t, "the failover is over", func() bool { return strings.Contains(sentinel.do("SENTINEL MASTER main"), `"port", "`+port) })
	preferred, other = preferred.another(), other.another() // the sentinel has closed their clients
	preferred.expect("INCR a => 2")
	other.requireSame(preferred)
	require.Equal(t, "0", preferred.info("sync_full"))
}
