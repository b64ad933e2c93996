package council

import (
	"bytes"
	"flag"
	"fmt"
	"slices"
	"testing"
	"testing/cryptotest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/failover/sim"
	"github.com/sorrel-db/sorrel/internal/slot"
)

const ms = time.Millisecond

var trace = flag.Bool("story", false, "log what happens in each history")

// A world is one seeded history of some nodes, and what they have committed and told their clients.
type world struct {
	*sim.World
	t       *testing.T
	timeout time.Duration
	encodes bool // whether every message goes through its encoding

	nodes     []*node
	byName    map[string]*node
	byAddress map[place]*node
	ports     int

	groups    map[string]*history
	transfers map[string]*fate
	wished    map[string]uint64 // for each shard, the newest version under which its primary made a wish
	ledgers   [modelSlots]*sim.Ledger
	seized    [modelSlots]int // how often an operator has taken it from a failed shard
	lastAck   [modelSlots]time.Duration
	moved     int
}

type place struct {
	ip   string
	port int
}

// A history is what a group has committed.
type history struct {
	newest    *topology.State
	encoded   []byte
	failovers int
	unseated  int
}

// A fate follows a request to start a transfer, as a sample of all requests.
type fate struct{ denied, seen, ended bool }

func newWorld(t *testing.T, seed uint64, timeout time.Duration) *world {
	t.Helper()
	cryptotest.SetGlobalRandom(t, seed) // Raft draws its election timeouts from there
	w := &world{
		World: sim.NewWorld(seed), t: t, timeout: timeout, byName: map[string]*node{}, byAddress: map[place]*node{},
		groups: map[string]*history{}, transfers: map[string]*fate{}, wished: map[string]uint64{},
	}
	for i := range w.ledgers {
		w.ledgers[i] = &sim.Ledger{Observed: new(sim.Entry)}
	}
	return w
}

func (w *world) addNodes(count, hosts int) {
	for range count {
		n := &node{Server: sim.Server{Machine: w.NewMachine("node"), Find: w.find}, w: w}
		w.settle(n, w.newAddress(len(w.nodes)%hosts))
		w.nodes = append(w.nodes, n)
		n.wipe()
		n.start()
	}
}

func (w *world) find(name string) *sim.Server {
	if n := w.byName[name]; n != nil {
		return &n.Server
	}
	return nil
}

func (w *world) newAddress(host int) topology.Address {
	w.ports++
	return topology.Address{IP: fmt.Sprint("10.0.0.", host), Port: 7000 + w.ports, BusPort: 17000 + w.ports}
}

func (w *world) settle(n *node, at topology.Address) {
	if old := (place{n.address.IP, n.address.BusPort}); w.byAddress[old] == n {
		delete(w.byAddress, old)
	}
	n.address, w.byAddress[place{at.IP, at.BusPort}] = at, n
}

func (w *world) tracef(format string, args ...any) {
	if *trace && w.Failure == nil {
		w.t.Logf("%v %s", w.Now, fmt.Sprintf(format, args...))
	}
}

// note checks that a state is sound, and that a group has one of each version.
func (w *world) note(group string, state *topology.State) {
	if w.groups[group] == nil {
		w.groups[group] = &history{newest: new(topology.State)}
	}
	h := w.groups[group]
	if state.Version < h.newest.Version || state.Version == h.newest.Version && w.IntN(len(state.Nodes)) > 0 {
		return
	}
	encoded := (&machine{state}).Snapshot()
	if state.Version == h.newest.Version && !bytes.Equal(encoded, h.encoded) {
		w.Failf("two states of one version: %s and %s", h.encoded, encoded)
	}
	if err := state.Check(); err != nil {
		w.Failf("%v: %s", err, encoded)
	}
	h.count(state)
	w.noteTransfers(h.newest, state)
	w.noteSeizures(h.newest, state)
	h.newest, h.encoded = state, encoded
}

func (h *history) count(next *topology.State) {
	for _, sh := range next.Shards {
		if old := h.newest.Shard(sh.ID()); old != nil && old.Primary() != sh.Primary() {
			h.failovers++
		}
	}
	for _, n := range next.Nodes {
		if old := h.newest.Node(n.Name); old != nil && old.Voter && !n.Voter && n.Failed {
			h.unseated++
		}
	}
}

func (w *world) noteTransfers(old, next *topology.State) {
	for _, t := range old.Transfers {
		if _, lasts := next.Transfer(t.ID); !lasts {
			w.transfers[t.ID].ended = true
		}
	}
	for _, t := range next.Transfers {
		f := w.transfers[t.ID]
		if f.seen = true; f.ended || f.denied {
			w.Failf("a request took effect twice, or after it was denied: %+v", *f)
		}
	}
}

// noteSeizures gives up the writes that an operator has.
func (w *world) noteSeizures(old, next *topology.State) {
	for _, was := range old.Shards {
		sh := next.Shard(was.ID())
		for s := range slot.Slot(modelSlots) {
			if was.Slots.Has(s) && sh != nil && !sh.Slots.Has(s) && (old.HasFailed(was) || next.HasFailed(sh)) {
				w.ledgers[s] = &sim.Ledger{Observed: new(sim.Entry)}
				w.seized[s]++
			}
		}
	}
}

// largest returns the history of the group with the most nodes in it.
func (w *world) largest() *history {
	var best *history
	for _, n := range w.nodes {
		if h := w.groups[n.council.GroupID]; best == nil || len(h.newest.Nodes) > len(best.newest.Nodes) {
			best = h
		}
	}
	return best
}

func (w *world) newest() *topology.State { return w.largest().newest }

// await lets time pass until a condition holds, and reports whether it came to.
func (w *world) await(limit time.Duration, holds func() bool) bool {
	for end := w.Now + limit; !holds(); w.RunFor(10 * ms) {
		if w.Now >= end || w.Failure != nil {
			return false
		}
	}
	return true
}

// divide gives each of the first nodes its share of the slots, as they are still alone.
func (w *world) divide(primaries int) {
	for i, n := range w.nodes[:primaries] {
		share := slot.FromRanges(slot.Range{
			First: slot.Slot(modelSlots + (slot.Count-modelSlots)*i/primaries), Last: slot.Slot(modelSlots + (slot.Count-modelSlots)*(i+1)/primaries - 1),
		})
		for s := i; s < modelSlots; s += primaries {
			share = share.Union(slot.SetOf(slot.Slot(s)))
		}
		n.ask(topology.AddSlots{Node: n.name(), Slots: share})
		n.ask(topology.SetConfigEpoch{Epoch: uint64(i + 1)})
	}
	w.RunFor(5 * ms)
}

// trouble returns why the nodes are not one sound cluster at rest, or "".
func (w *world) trouble() string {
	state := w.newest()
	if len(state.Nodes) != len(w.nodes) || len(state.Wishes)+len(state.Transfers) > 0 {
		return "the members or the slots are not settled"
	}
	for _, n := range w.nodes {
		self, sh := n.state.Node(n.name()), n.shard()
		switch {
		case !n.Up || w.groups[n.council.GroupID].newest != state || n.state.Version != state.Version || n.council.Health(n.Clock()).InTouchUntil <= n.Clock():
			return n.Addr + " is out of touch"
		case self.Failed || self.Address != n.address || sh.Stranded || sh.View.Handover || !sh.View.IsInSync(n.Peer):
			return n.Addr + " is not well"
		case len(n.council.voters) != (min(len(w.nodes), maxVoters)-1)|1:
			return "the voters are not settled"
		}
	}
	return ""
}

func (w *world) isServing(since time.Duration) bool { return slices.Min(w.lastAck[:]) > since }

func (w *world) must(limit time.Duration, holds func() bool) {
	w.t.Helper()
	ok := w.await(limit, holds)
	require.NoError(w.t, w.Failure)
	require.True(w.t, ok, "%s: %s", w.trouble(), w.largest().encoded)
}

func (w *world) mustSettle() {
	w.t.Helper()
	w.must(time.Minute, func() bool { return w.trouble() == "" })
}

// create does what redis-cli does. The nodes after the primaries become their replicas in turn.
func (w *world) create(primaries int) {
	w.t.Helper()
	w.divide(primaries)
	for _, n := range w.nodes[1:] {
		n.meet(w.nodes[0], ignore)
	}
	w.mustSettle()
	for i, n := range w.nodes[primaries:] {
		n.ask(topology.Replicate{Node: n.name(), Primary: w.nodes[i%primaries].name()})
	}
	w.must(time.Minute, func() bool { return len(w.newest().Shards) == primaries && w.trouble() == "" })
}

func (w *world) leader() *node {
	return w.pick(func(n *node) bool { return n.Up && n.council.chair != nil })
}
