package council

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/failover/sim"
)

func TestALeaderGivesWayToOneThatHearsEveryNode(t *testing.T) {
	for lost := range 6 {
		w := newCluster(t, 6, 3)
		old, n := w.leader(), w.nodes[lost]
		if n == old {
			continue
		}
		w.Partition(time.Minute, func(a, b *sim.Machine) bool {
			return a == n.Machine && b == old.Machine || a == old.Machine && b == n.Machine
		})
		w.RunFor(w.timeout + 600*ms)
		next, since := w.leader(), w.Now
		require.NotSame(t, old, next)
		require.Greater(t, n.council.Health(n.Clock()).InTouchUntil, n.Clock())
		w.must(time.Second, func() bool { return w.isServing(since) })
		w.RunFor(3 * w.timeout)
		require.Same(t, next, w.leader())
	}
}

func TestALeaderStaysWhenANodeDies(t *testing.T) {
	w := newCluster(t, 6, 3)
	leader := w.leader()
	w.isolate(w.pick(func(n *node) bool { return n != leader && n.council.watch != nil }), time.Minute)
	w.RunFor(4 * w.timeout)
	require.Same(t, leader, w.leader())
}
