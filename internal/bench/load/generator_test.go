//go:build linux

package load_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/bench/load"
	"github.com/sorrel-db/sorrel/internal/peer"
	"github.com/sorrel-db/sorrel/internal/peer/peertest"
)

// The batches here are larger than a socket's buffers, so each goes out in parts,
// between those of other connections.
func TestLargeBatchesAgainstRedis(t *testing.T) {
	addr := peertest.Start(t, peer.Redis).Addr
	const conns, depth = 3, 64
	dial := func(command, reply string) *load.Generator {
		steps := []load.Step{{Command: command, Reply: reply}}
		g, err := load.Dial("tcp", addr, load.Workload{Steps: steps, Keys: 200, Conns: conns, Depth: depth, RESP3: true})
		require.NoError(t, err)
		t.Cleanup(g.Close)
		return g
	}
	value := load.Value(256 << 10)
	require.NoError(t, dial("SET k{key} "+value+" NX", "+OK").Sweep())

	result, err := dial("GET k{key}", value).Run(0)
	require.NoError(t, err)
	require.Equal(t, conns*depth, result.Commands)

	require.NoError(t, dial("GET absent{key}", "_").Sweep())
	require.ErrorContains(t, dial("GET absent{key}", value).Sweep(), "wrong reply")
	require.ErrorContains(t, dial("INCR k{key}", ":{number}").Sweep(), "not an integer")
}
