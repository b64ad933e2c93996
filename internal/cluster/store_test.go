package cluster

import (
	"crypto/rand"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/cluster/council"
	"github.com/sorrel-db/sorrel/internal/failover/statefile"
	"github.com/sorrel-db/sorrel/internal/failover/statefile/statefiletest"
)

// The file is a primary's, of two shards with a replica each. No node is started, since it would call the addresses there.
func TestAnOldStateOpens(t *testing.T) {
	t.Parallel()
	file, err := statefile.Open(statefiletest.Unpack(t, "testdata/format-1-nodes.conf.db.gz"), bucket)
	require.NoError(t, err)
	defer func() { require.NoError(t, file.Close()) }()
	stored, err := file.Get(bucket, councilKey)
	require.NoError(t, err)
	c, err := council.New(0, council.Options{Random: rand.Reader}, stored)
	require.NoError(t, err)
	require.Equal(t, "d2c5cddc6c9bc43ad0516f6e249aec6417f0582b", c.Name())
	_, secret := c.Group()
	require.Len(t, secret, 64)

	own, other := c.State().ShardOf(c.Name()), c.State().Owner(8192)
	require.Len(t, c.State().Nodes, 4)
	require.Equal(t, "0-8191", own.Slots.String())
	require.True(t, own.IsInSync("f60a941e67dd1556f047103a49d648f84a77b206"))
	require.Equal(t, "127.0.0.1:17012", c.State().Node(other.Primary()).Bus())
	require.Equal(t, []string{other.ID(), own.ID()}, []string{own.Migrating[5], other.Importing[5]})
	claim, err := (&node{file: file}).LoadClaim()
	require.NoError(t, err)
	require.Contains(t, string(claim), own.ID())
}
