package council

import (
	"flag"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/slot"
)

var (
	scaleNodes   = flag.Int("nodes", 16, "how many nodes TestScale simulates; half are primaries")
	scaleTimeout = flag.Duration("node-timeout", 15*time.Second, "the node timeout in TestScale")
)

// TestScale prints the control traffic and the failover times of a large cluster, in simulated time.
func TestScale(t *testing.T) {
	w := newWorld(t, *firstSeed, *scaleTimeout)
	w.addNodes(*scaleNodes, max(maxVoters, *scaleNodes/4+1))
	w.create(*scaleNodes / 2)
	t.Logf("%d nodes, timeout %v: created in %v; the state has %d bytes", *scaleNodes, w.timeout, w.Now.Round(ms), len(w.largest().encoded))

	w.RunFor(2 * time.Second)
	const seconds = 6
	w.encodes = true
	for _, n := range w.nodes {
		n.sent, n.received = traffic{}, traffic{}
	}
	w.RunFor(seconds * time.Second)
	w.encodes = false
	leader := w.leader()
	voter := w.pick(func(n *node) bool { return n.council.watch != nil && n != leader })
	learner := w.pick(func(n *node) bool { return n.council.watch == nil })
	for i, n := range []*node{leader, voter, learner} {
		t.Logf("%-7s sends %4d messages and %6d bytes a second, and receives %4d and %6d", []string{"leader", "voter", "learner"}[i],
			n.sent.messages/seconds, n.sent.bytes/seconds, n.received.messages/seconds, n.received.bytes/seconds)
	}
	require.LessOrEqual(t, learner.sent.messages+learner.received.messages, seconds*(maxVoters+2)*int(time.Second)/int(learner.council.pulseInterval()-TickInterval))

	for _, leads := range []bool{false, true} {
		took := w.timeFailover(leads)
		t.Logf("writes are back %v after a primary dies (Raft's leader: %t)", took.Round(ms), leads)
		require.Less(t, took, w.timeout+time.Second)
	}
}

func (w *world) pick(matches func(*node) bool) *node {
	return w.nodes[slices.IndexFunc(w.nodes, matches)]
}

// timeFailover kills a primary, which is Raft's leader or is not, and brings it back once its slot takes writes again.
func (w *world) timeFailover(leads bool) time.Duration {
	w.t.Helper()
	const watched slot.Slot = 0
	victim := w.leader()
	if !leads {
		victim = w.pick(func(n *node) bool { return n != victim && n.Node.IsPrimary() })
	}
	w.makeOwner(victim, watched)
	require.Equal(w.t, leads, victim == w.leader())
	died := w.Now
	victim.Up = false
	w.must(time.Minute, func() bool { return w.lastAck[watched] > died })
	took := w.lastAck[watched] - died
	victim.start()
	w.mustSettle()
	return took
}
