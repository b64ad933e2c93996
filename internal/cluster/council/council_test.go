package council

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/failover/sim"
	"github.com/sorrel-db/sorrel/internal/slot"
)

// newCluster returns a settled cluster on three hosts, whose first nodes are its primaries.
func newCluster(t *testing.T, nodes, primaries int) *world {
	t.Helper()
	w := newWorld(t, 1, time.Second)
	w.addNodes(nodes, 3)
	w.create(primaries)
	return w
}

func (w *world) outcome(start func(done func(Outcome))) Outcome {
	w.t.Helper()
	var got *Outcome
	start(func(o Outcome) { got = &o })
	w.must(time.Minute, func() bool { return got != nil })
	return *got
}

func (w *world) do(n *node, change topology.Change) error {
	w.t.Helper()
	return w.outcome(func(done func(Outcome)) { n.submit(change, 3*time.Second, done) }).Err
}

func (w *world) introduce(n, other *node) error {
	w.t.Helper()
	return w.outcome(func(done func(Outcome)) { n.meet(other, done) }).Err
}

// makeOwner makes a node its shard's primary, and gives it a slot.
func (w *world) makeOwner(n *node, s slot.Slot) {
	w.t.Helper()
	if !n.Node.IsPrimary() {
		require.NoError(w.t, w.do(n, topology.Failover{Node: n.name()}))
		w.must(time.Second, n.Node.IsPrimary)
	}
	if !n.shard().Slots.Has(s) {
		w.transfers["gift"+n.Addr] = new(fate)
		require.NoError(w.t, w.do(n, topology.StartTransfer{ID: "gift" + n.Addr, Node: n.name(), Slots: slot.SetOf(s)}))
	}
	since := w.Now
	w.must(time.Minute, func() bool { return n.shard().Slots.Has(s) && w.trouble() == "" && w.lastAck[s] > since })
}

func (w *world) isolate(n *node, span time.Duration) {
	w.Partition(span, func(a, b *sim.Machine) bool { return a == n.Machine || b == n.Machine })
}

func TestAllMeetingTheFirstAtOnceMakeOneCluster(t *testing.T) {
	for seed := range uint64(10) {
		w := newWorld(t, seed, time.Second)
		w.addNodes(6, 3)
		w.divide(3)
		for i, n := range w.nodes[1:] {
			if n.meet(w.nodes[0], ignore); i%2 == 0 {
				w.nodes[0].meet(n, ignore)
			}
		}
		w.must(time.Second, func() bool { return len(w.newest().Nodes) == 6 })
		w.mustSettle()
		require.Equal(t, slot.Every(), w.newest().Assigned())
		var epochs []uint64
		for _, sh := range w.newest().Shards {
			epochs = append(epochs, sh.ConfigEpoch)
		}
		require.Len(t, slices.Compact(slices.Sorted(slices.Values(epochs))), 6)
	}
}

func TestMeetings(t *testing.T) {
	w := newWorld(t, 1, time.Second)
	w.addNodes(6, 3)
	n := w.nodes
	require.NoError(t, w.introduce(n[0], n[0]))
	require.NoError(t, w.do(n[0], topology.AddSlots{Node: n[0].name(), Slots: slot.SetOf(100)}))
	require.NoError(t, w.do(n[5], topology.AddSlots{Node: n[5].name(), Slots: slot.SetOf(100)}))
	require.NoError(t, w.introduce(n[0], n[1]))
	require.NoError(t, w.introduce(n[1], n[2]))
	require.NoError(t, w.introduce(n[3], n[4]))
	require.ErrorIs(t, w.introduce(n[3], n[0]), ErrTwoClusters)
	require.ErrorIs(t, w.introduce(n[5], n[2]), ErrSlotsOverlap)
	require.ErrorIs(t, w.introduce(n[2], n[5]), ErrSlotsOverlap)
	n[4].Up = false
	require.ErrorIs(t, w.introduce(n[5], n[4]), ErrUnanswered)
	require.Len(t, n[0].state.Nodes, 3)
	require.Len(t, n[5].state.Nodes, 1)
}

func TestAJoinerWhoseContactDiesGoesOnAlone(t *testing.T) {
	w := newCluster(t, 2, 2)
	w.addNodes(1, 3)
	joiner := w.nodes[2]
	require.NoError(t, w.do(joiner, topology.SetConfigEpoch{Epoch: 9}))
	id := joiner.council.Card.ID
	joiner.meet(w.nodes[0], ignore)
	for joiner.council.Intent == nil {
		w.RunFor(ms / 100)
	}
	w.nodes[0].Up, w.nodes[1].Up = false, false
	require.ErrorIs(t, w.do(joiner, topology.BumpEpoch{Node: joiner.name()}), ErrNoQuorum)
	w.RunFor(joinPatience)
	require.NoError(t, w.do(joiner, nil))
	require.NotEqual(t, id, joiner.council.Card.ID)
	require.Equal(t, uint64(9), joiner.shard().ConfigEpoch)
}

func TestVotersAreSpreadAndReplaced(t *testing.T) {
	w := newWorld(t, 1, time.Second)
	w.addNodes(5, 1)
	w.addNodes(6, 6)
	w.create(5)
	hosts := func() int {
		seen := map[string]bool{}
		for _, n := range w.newest().Nodes {
			if n.Voter && !n.Failed {
				seen[n.IP] = true
			}
		}
		return len(seen)
	}
	w.must(5*time.Second, func() bool { return hosts() == maxVoters && w.trouble() == "" })
	for range 4 {
		dead := w.leader()
		dead.Up = false
		w.must(3*time.Second, func() bool { return !w.newest().Node(dead.name()).Voter })
	}
	require.NoError(t, w.do(w.pick(func(n *node) bool { return n.Up }), nil))
}

func TestAClusterOutlivesAllItsReplicas(t *testing.T) {
	for seed := range uint64(4) {
		w := newWorld(t, seed, time.Second)
		w.addNodes(6, 1+2*int(seed%2))
		w.create(3)
		w.RunFor(time.Second)
		for _, n := range w.nodes[3:] {
			n.Up = false
		}
		since := w.Now
		w.must(3*time.Second, func() bool { return w.isServing(since) })
	}
}

func TestAnyNodeCanBeForgottenDownToOne(t *testing.T) {
	w := newCluster(t, 6, 1)
	last := w.nodes[0]
	require.ErrorIs(t, w.do(w.nodes[1], topology.Forget{Node: last.name()}), topology.ErrServing)
	for len(w.nodes) > 1 {
		gone := w.leader()
		if gone == last {
			gone = w.nodes[1]
		}
		require.NoError(t, w.do(last, topology.Forget{Node: gone.name(), By: last.name()}))
		require.NoError(t, w.do(last, topology.Forget{Node: gone.name(), By: last.name()}))
		w.must(time.Second, func() bool { return gone.council.Health(gone.Clock()).Forgotten })
		gone.start()
		require.ErrorIs(t, w.do(gone, nil), ErrForgotten)
		require.ErrorIs(t, w.introduce(gone, last), ErrForgotten)
		require.Less(t, gone.council.Health(gone.Clock()).InTouchUntil, gone.Clock())
		gone.Up, w.nodes = false, slices.DeleteFunc(w.nodes, func(n *node) bool { return n == gone })
		w.mustSettle()
	}
	since := w.Now
	w.must(5*time.Second, func() bool { return w.isServing(since) })
}

func TestTheOnlyVoterCanBeForgotten(t *testing.T) {
	w := newWorld(t, 1, time.Second)
	w.addNodes(2, 2)
	require.NoError(t, w.introduce(w.nodes[0], w.nodes[1]))
	voter := w.leader()
	other := w.pick(func(n *node) bool { return n != voter })
	require.NoError(t, w.do(other, topology.Forget{Node: voter.name()}))
	voter.Up = false
	require.NoError(t, w.do(other, topology.AddSlots{Node: other.name(), Slots: slot.Every()}))
}

func TestANodeThatWasResetTakesItsOldPlace(t *testing.T) {
	w := newCluster(t, 4, 2)
	n := w.nodes[3]
	name, id := n.name(), n.council.Card.ID
	n.reset(false)
	require.Len(t, n.state.Nodes, 1)
	n.meet(w.nodes[0], ignore)
	w.mustSettle()
	require.NotEqual(t, id, w.newest().Node(name).ID)
	n.reset(true)
	require.NotEqual(t, name, n.name())
	require.Zero(t, n.state.CurrentEpoch)
}

func TestAMinorityCannotFailANode(t *testing.T) {
	w := newCluster(t, 6, 3)
	leader := w.leader()
	voter := w.pick(func(n *node) bool { return n != leader && n.council.watch != nil })
	n := w.pick(func(n *node) bool { return n.council.watch == nil })
	w.makeOwner(n, 0)
	epoch := n.shard().View.Epoch
	w.Partition(5*time.Second, func(a, b *sim.Machine) bool { return a == n.Machine && (b == leader.Machine || b == voter.Machine) })
	require.False(t, w.await(4*time.Second, func() bool {
		return w.newest().Node(n.name()).Failed || w.newest().ShardOf(n.name()).View.Epoch != epoch
	}))
	require.Equal(t, []string{n.name()}, leader.council.Health(leader.Clock()).Suspects)
	require.NoError(t, w.Failure)
}

func TestACutOffNodeSaysWhatBecameOfItsRequests(t *testing.T) {
	w := newCluster(t, 3, 3)
	n := w.leader()
	w.isolate(n, 10*time.Second)
	change := topology.DelSlots{Slots: slot.SetOf(100)}
	require.ErrorIs(t, w.do(n, change), ErrUncertain)
	require.Less(t, n.council.Health(n.Clock()).InTouchUntil, n.Clock())
	require.ErrorIs(t, w.do(n, change), ErrNoQuorum)
	require.ErrorIs(t, w.do(n, nil), ErrNoQuorum)
}

func TestWhatChangesNothingIsNotLogged(t *testing.T) {
	w := newCluster(t, 3, 3)
	version, n := w.newest().Version, w.nodes[0]
	require.ErrorIs(t, w.do(n, topology.AddSlots{Node: n.name(), Slots: slot.SetOf(1)}), topology.ErrSlotBusy)
	require.NoError(t, w.do(n, topology.Assign{Slot: 0, To: n.name()}))
	require.Equal(t, version, w.newest().Version)
	for _, want := range []bool{true, false} {
		require.Equal(t, want, w.outcome(func(done func(Outcome)) { n.submit(topology.BumpEpoch{Node: n.name()}, 0, done) }).Changed)
	}
}

func TestTakeoverIsForAStrandedShard(t *testing.T) {
	w := newCluster(t, 6, 3)
	w.RunFor(time.Second)
	primary := w.pick(func(n *node) bool { return n.shard().ID() != w.leader().shard().ID() })
	replica := w.byName[primary.shard().Nodes()[1]]
	w.Partition(time.Hour, func(a, b *sim.Machine) bool { return a == primary.Machine && b == replica.Machine })
	w.must(5*time.Second, func() bool { return !replica.shard().IsInSync(replica.name()) })
	takeover := topology.Failover{Node: replica.name(), Mode: topology.Takeover}
	require.ErrorIs(t, w.do(replica, takeover), topology.ErrNotInSync)
	w.RunFor(time.Second)
	primary.Up = false
	w.must(5*time.Second, func() bool { return replica.shard().Stranded })
	require.ErrorIs(t, w.do(replica, topology.Failover{Node: replica.name(), Mode: topology.Force}), topology.ErrNotInSync)
	require.NoError(t, w.do(replica, takeover))
	require.True(t, replica.Node.IsPrimary())
	w.RunFor(2 * time.Second)
	require.ErrorContains(t, w.Failure, "lost write") // as the operator was warned
}

func TestDataFromAnotherShardDoesNotStrandOne(t *testing.T) {
	w := newCluster(t, 4, 3)
	w.RunFor(time.Second)
	mover, primary := w.nodes[3], w.nodes[1]
	primary.Up = false
	require.NoError(t, w.do(mover, topology.Replicate{Node: mover.name(), Primary: primary.name()}))
	primary.Journal = &sim.Entry{Data: primary.Journal.Data} // as from a snapshot that has no offset
	primary.start()
	w.mustSettle()
	require.True(t, primary.Node.IsPrimary())
}

func TestAHandoverGoesToTheReplicaThatAsked(t *testing.T) {
	w := newCluster(t, 4, 1)
	for _, n := range slices.Backward(w.nodes) {
		w.makeOwner(n, 0)
	}
}

func TestOneMeetingEachHealsNewAddresses(t *testing.T) {
	w := newCluster(t, 9, 6)
	for i, n := range w.nodes {
		w.settle(n, w.newAddress(100+i))
		n.start()
	}
	for i, n := range w.nodes[1:] {
		n.meet(w.nodes[i], ignore)
	}
	since := w.Now
	w.must(10*time.Second, func() bool { return w.trouble() == "" && w.isServing(since) })
}

func TestANodeCatchesUpFromAnOldCopyOfItsState(t *testing.T) {
	for _, size := range []int{2, 6} {
		w := newCluster(t, size, size)
		n := w.pick(func(n *node) bool { return n.council.watch == nil })
		backup := n.disk
		n.start()
		n.start()
		w.mustSettle()
		require.NoError(t, w.do(n, topology.Assign{Slot: 100, To: w.nodes[1].name()}))
		require.NoError(t, w.do(n, topology.Decline{Shard: w.nodes[0].shard().ID(), Epoch: w.nodes[0].shard().View.Epoch, Slots: slot.SetOf(100)}))
		w.RunFor(100 * ms)
		n.disk = backup
		n.start()
		w.mustSettle()
		require.NoError(t, w.do(n, topology.Migrate{Node: w.nodes[0].name(), Slot: 100, To: w.nodes[1].name()}))
		require.Contains(t, n.state.ShardOf(w.nodes[0].name()).Migrating, slot.Slot(100))
	}
}

func TestResigningHandsOverAtOnce(t *testing.T) {
	w := newCluster(t, 3, 3)
	old := w.leader()
	old.council.Resign(old.Clock())
	old.flush()
	w.RunFor(20 * ms)
	require.NotSame(t, old, w.leader())
}

func TestGuestsCanOnlyMeet(t *testing.T) {
	w := newCluster(t, 2, 2)
	c := w.nodes[0].council
	m := &Message{Group: c.GroupID, From: w.nodes[1].council.Card.ID, To: c.Card.ID, Dismissal: true}
	c.Receive(0, m, Origin{})
	require.False(t, c.Health(0).Forgotten)
	c.Receive(0, m, Origin{Member: true})
	require.True(t, c.Health(0).Forgotten)
}
