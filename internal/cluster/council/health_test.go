package council

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/failover/sim"
)

func TestAForgottenReplicaOfAFailedShardStartsAgain(t *testing.T) {
	w := newCluster(t, 6, 3)
	leader := w.leader()
	primary := w.pick(func(n *node) bool { return n.Node.IsPrimary() && n.shard().ID() != leader.shard().ID() })
	replica := w.byName[primary.shard().Nodes()[1]]
	w.Partition(time.Hour, func(a, b *sim.Machine) bool { return a == primary.Machine && b == replica.Machine })
	w.must(5*time.Second, func() bool { return !replica.shard().IsInSync(replica.name()) })
	primary.Up = false
	w.must(5*time.Second, func() bool { return replica.state.HasFailed(replica.shard()) })
	require.NoError(t, w.do(leader, topology.Forget{Node: replica.name()}))
	w.must(5*time.Second, func() bool { return replica.council.Health(replica.Clock()).Forgotten })

	replica.start()
	health := replica.council.Health(replica.Clock())
	require.True(t, health.Forgotten)
	require.Less(t, health.InTouchUntil, replica.Clock())
}
