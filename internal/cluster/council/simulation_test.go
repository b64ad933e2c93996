package council

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/failover/sim"
	"github.com/sorrel-db/sorrel/internal/slot"
)

var (
	histories = flag.Int("histories", 16, "how many histories to simulate")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first history")
)

// A story is a world with faults and an operator.
type story struct {
	*world
	primaries int
	// To move a replica away while its primary is lost is to lose the data, so a story has one or the other.
	movesReplicas bool
	lost          *node // the one that has been wiped, reset or forgotten
	lostName      string
	healed        bool
}

func (s *story) anyNode() *node { return s.nodes[s.IntN(len(s.nodes))] }

// victim is most often a leader or a primary.
func (s *story) victim() *node {
	n := s.anyNode()
	switch leader := n.council.members[n.council.leader]; {
	case leader != nil && s.IntN(3) == 0:
		return s.byName[leader.Name]
	case s.IntN(2) == 0:
		return s.byName[n.shard().Primary()]
	}
	return n
}

func (s *story) injectFault() {
	span, n := s.UpTo(2500*ms), s.victim()
	kind := s.IntN(16)
	s.tracef("fault %d, at %s, for %v", kind, n.Addr, span)
	switch kind {
	case 0, 1, 2:
		s.Restart(n.Machine, span, n.start)
	case 3: // the others must find it by its own calls
		s.Restart(n.Machine, span, func() { s.settle(n, s.newAddress(s.IntN(3))); n.start() })
	case 4:
		if s.IntN(2) == 0 {
			s.moveAll(span)
		}
	case 5, 6, 7:
		s.lose(n, span)
	case 8: // it keeps its shard
		sh := n.shard()
		inside := func(m *sim.Machine) bool {
			return slices.ContainsFunc(sh.Nodes(), func(name string) bool { return s.byName[name].Machine == m })
		}
		s.Partition(span, func(a, b *sim.Machine) bool { return inside(a) != inside(b) })
	default:
		s.Disturb(span, n.Machine)
	}
}

// moveAll stops the cluster, and starts it on new addresses, or on each other's.
func (s *story) moveAll(span time.Duration) {
	if slices.ContainsFunc(s.nodes, func(n *node) bool { return !n.Up }) {
		return
	}
	var addresses []topology.Address
	for i, n := range s.nodes {
		s.Restart(n.Machine, s.UpTo(span+1), n.start)
		addresses = append(addresses, n.address, s.newAddress(i))
	}
	for i, pick := range s.Perm(len(addresses))[:len(s.nodes)] {
		s.settle(s.nodes[i], addresses[pick])
	}
}

// lose wipes, resets or forgets a node, if the guarantee covers that: a majority and a whole copy outlive it.
func (s *story) lose(n *node, span time.Duration) {
	state := s.newest()
	isFragile := func(other *node) bool { return len(other.council.voters) < 3 }
	if s.lost != nil || s.movesReplicas || !n.Up || len(s.nodes) < 4 || slices.ContainsFunc(s.nodes, isFragile) {
		return
	}
	sh := state.ShardOf(n.name())
	if len(sh.View.InSync) < 2 || s.wished[sh.ID()] >= sh.View.Version {
		return
	}
	s.lost, s.lostName = n, n.name()
	s.tracef("losing %s", n.Addr)
	switch s.IntN(3) {
	case 0:
		s.Restart(n.Machine, span, func() { n.wipe(); n.start() })
	case 1:
		n.reset(s.IntN(2) == 0)
	default:
		by := s.anyNode()
		by.ask(topology.Forget{Node: n.name(), By: by.name()})
	}
}

// anchor is the node that all are told to meet.
func (s *story) anchor() *node {
	if s.lost == s.nodes[0] {
		return s.nodes[1]
	}
	return s.nodes[0]
}

// tend does, again and again, what it takes to build the cluster and to keep it whole.
func (s *story) tend() {
	anchor := s.anchor()
	for i, n := range s.nodes {
		switch {
		case !n.Up || n == anchor && !n.council.isAlone() || len(n.council.meetings) > 0:
		case n.council.Forgotten != nil:
			n.Later(0, func() { n.reset(s.IntN(2) == 0) })
		case n.council.GroupID != anchor.council.GroupID || n.council.isAdrift(n.Clock()) || anchor.council.isAdrift(anchor.Clock()):
			if s.IntN(3) > 0 {
				n.meet(anchor, s.checkMeeting)
			}
			if s.IntN(3) == 0 {
				anchor.meet(n, s.checkMeeting)
			}
		case i >= s.primaries && n != s.lost && len(n.shard().Nodes()) == 1 && s.IntN(2) == 0:
			n.ask(topology.Replicate{Node: n.name(), Primary: s.nodes[i%s.primaries].shard().Primary()})
		}
	}
	if old := s.newest().Node(s.lostName); s.healed && old != nil && old.ID != s.lost.council.Card.ID {
		anchor.ask(topology.Forget{Node: s.lostName})
	}
	s.After(s.UpTo(600*ms), s.tend)
}

func (s *story) checkMeeting(o Outcome) {
	if errors.Is(o.Err, ErrTwoClusters) {
		s.Failf("the meetings made two clusters")
	}
}

// operate does what else an operator may.
func (s *story) operate() {
	if s.healed {
		return
	}
	s.After(s.UpTo(400*ms), s.operate)
	n, open := s.anyNode(), slot.Slot(s.IntN(modelSlots))
	to, owner := s.byName[n.shard().Primary()], n.state.Owner(open)
	switch kind := s.IntN(12); {
	case kind < 3:
		s.startTransfer(to, open)
	case kind < 6 && owner != nil:
		from := s.byName[owner.Primary()]
		to.ask(topology.Import{Node: to.name(), Slot: open, From: from.name()})
		from.ask(topology.Migrate{Node: from.name(), Slot: open, To: to.name()})
		s.After(s.UpTo(100*ms), func() {
			n.Later(0, func() {
				if n.state.Owner(open) != nil { // or a node that is alone would take it for itself
					n.submit(topology.Assign{Slot: open, To: to.name()}, time.Second, ignore)
				}
			})
		})
	case kind == 6:
		to.ask(topology.Stabilize{Node: to.name(), Slot: open})
	case kind == 7 && len(n.state.Transfers) > 0:
		n.ask(topology.CancelTransfer{ID: n.state.Transfers[0].ID})
	case kind == 8:
		n.ask(topology.Failover{Node: n.name(), Mode: topology.FailoverMode(s.IntN(2))})
	case kind == 9 && s.movesReplicas:
		n.ask(topology.Replicate{Node: n.name(), Primary: s.anyNode().shard().Primary()})
	default:
		n.ask(nil)
	}
}

func (s *story) startTransfer(to *node, open slot.Slot) {
	id, f := s.Name("transfer"), new(fate)
	s.transfers[id] = f
	to.Later(0, func() {
		to.submit(topology.StartTransfer{ID: id, Node: to.name(), Slots: slot.SetOf(open)}, ms+s.UpTo(time.Second), func(o Outcome) {
			if f.denied = o.Err != nil && !errors.Is(o.Err, ErrUncertain); f.denied && f.seen {
				s.Failf("a request took effect, yet was answered with: %v", o.Err)
			}
		})
	})
}

// simulate builds a cluster and works it, with faults from the start. Then it heals all, and expects it to settle.
func simulate(t *testing.T, seed uint64) *story {
	t.Helper()
	s := &story{world: newWorld(t, seed, 0)}
	s.timeout, s.primaries, s.movesReplicas = 400*ms+s.UpTo(800*ms), 2+s.IntN(2), s.IntN(3) == 0
	s.addNodes(s.primaries+s.IntN(5), 1+s.IntN(4))
	s.divide(s.primaries)
	s.tend()
	s.operate()
	s.RunFor(s.UpTo(2 * time.Second))
	for range 10 {
		s.injectFault()
		s.RunFor(s.UpTo(ms + s.UpTo(2500*ms)))
	}
	s.Calm()
	s.healed = true
	s.RunFor(2500 * ms)
	since := s.Now
	if !s.await(time.Minute, func() bool { return s.isServing(since) && s.trouble() == "" }) {
		s.Failf("no recovery: %s; last writes at %v: %s", s.trouble(), s.lastAck, s.largest().encoded)
	}
	return s
}

func TestSimulation(t *testing.T) {
	var failovers, unseated, moved, lost int
	for seed := *firstSeed; seed < *firstSeed+uint64(*histories); seed++ {
		s := simulate(t, seed)
		if s.Failure != nil {
			t.Errorf("-seed %d: %v", seed, s.Failure)
		}
		failovers, unseated, moved = failovers+s.largest().failovers, unseated+s.largest().unseated, moved+s.moved
		if s.lost != nil {
			lost++
		}
	}
	t.Logf("%d histories: %d failovers, %d slots moved, %d failed voters replaced, %d nodes lost", *histories, failovers, moved, unseated, lost)
	require.GreaterOrEqual(t, min(failovers, moved, unseated), *histories/8)
}

func TestSimulationRepeats(t *testing.T) {
	trace := func() string {
		s := simulate(t, 7)
		return fmt.Sprint(s.Uint64(), s.lastAck, string(s.largest().encoded))
	}
	require.Equal(t, trace(), trace())
}

// hunt moves a slot from shard to shard on a slow network. Each taker is cut off from its replica, and dies with the slot.
func hunt(t *testing.T, flaw sim.Flaw) error {
	t.Helper()
	w := newCluster(t, 4, 2)
	for _, n := range w.nodes {
		n.Flaw = flaw
	}
	for range 10 {
		w.MaxDelay = 60 * ms
		to := w.pick(func(n *node) bool { return n.Node.IsPrimary() && !n.shard().Slots.Has(0) })
		replica := w.pick(func(n *node) bool { return n != to && n.shard().ID() == to.shard().ID() })
		w.Partition(w.UpTo(time.Second), func(a, b *sim.Machine) bool { return a == to.Machine && b == replica.Machine })
		id := w.Name("transfer")
		w.transfers[id] = new(fate)
		to.ask(topology.StartTransfer{ID: id, Node: to.name(), Slots: slot.SetOf(0)})
		w.await(3*time.Second, func() bool { return to.shard().Slots.Has(0) })
		w.RunFor(w.UpTo(200 * ms))
		w.Restart(to.Machine, 100*ms, to.start)
		w.Calm()
		since := w.Now
		if !w.await(time.Minute, func() bool { return w.isServing(since) && w.trouble() == "" }) {
			w.Failf("no recovery: %s", w.trouble())
			break
		}
	}
	return w.Failure
}

func TestSimulationNoticesFlaws(t *testing.T) {
	require.NoError(t, hunt(t, ""))
	for flaw, want := range map[sim.Flaw]string{
		sim.NoInSyncRule: "lost write", noFreeze: "lost write|two shards", earlyThaw: "lost write|two shards", unsafeCopy: "lost write",
	} {
		t.Run(string(flaw), func(t *testing.T) { require.Regexp(t, want, hunt(t, flaw)) })
	}
}
