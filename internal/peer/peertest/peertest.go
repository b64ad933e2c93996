// Package peertest starts reference servers for tests, and skips those tests
// where the servers are not installed.
package peertest

import (
	"os"
	"strconv"
	"testing"

	"github.com/sorrel-db/sorrel/internal/peer"
)

// Start runs a server, as [peer.Start] does, until the test ends.
func Start(tb testing.TB, program string, args ...string) *peer.Process {
	tb.Helper()
	Require(tb)
	p, err := peer.Start(program, args...)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := p.Stop(); err != nil {
			tb.Error(err)
		}
	})
	return p
}

// Require skips the test unless [peer.FolderEnv] is set.
func Require(tb testing.TB) {
	tb.Helper()
	if os.Getenv(peer.FolderEnv) == "" {
		tb.Skipf("needs the reference servers: export %s=$(scripts/peers)", peer.FolderEnv)
	}
}

// FreePort returns a port on loopback that was free a moment ago. It needs no reference server.
func FreePort(tb testing.TB) string {
	tb.Helper()
	addr, err := peer.FreeAddr()
	if err != nil {
		tb.Fatal(err)
	}
	return strconv.Itoa(addr.Port)
}
