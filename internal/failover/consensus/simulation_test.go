package consensus

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/cryptotest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/failover"
)

var (
	histories = flag.Int("histories", 200, "how many histories to simulate")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first history")
)

func newWorld(t *testing.T, seed uint64, f flaw) *world {
	t.Helper()
	cryptotest.SetGlobalRandom(t, seed) // Raft draws its election timeouts from there
	w := &world{
		Rand: rand.New(rand.NewPCG(seed, 0)), flaw: f, maxDelay: 2 * ms, observed: new(entry),
		cut: map[[2]*machine]bool{}, views: map[uint64]failover.View{}, ruined: map[string]bool{},
	}
	for range 2 + w.IntN(3) {
		s := &server{machine: w.newMachine("server")}
		w.servers = append(w.servers, s)
		s.wipe()
		s.start()
	}
	count := []int{1, 3, 3, 3, 5}[w.IntN(5)]
	charter := Charter{Primary: w.servers[0].addr, Quorum: 1 + w.IntN(count/2+1), Timeout: w.timeout()}
	for range count {
		s := &sentinel{machine: w.newMachine("sentinel"), charter: charter}
		w.sentinels = append(w.sentinels, s)
		s.wipe()
		s.start()
	}
	return w
}

func (w *world) timeout() time.Duration { return 300*ms + w.upTo(700*ms) }

// target picks a server, and most often the primary.
func (w *world) target() *server {
	if w.newest.Group != "" && w.IntN(2) == 0 {
		return w.server(w.newest.Primary.Addr)
	}
	return w.servers[w.IntN(len(w.servers))]
}

func (w *world) injectFault() {
	span, s, m := w.upTo(2500*ms), w.target(), w.machines[w.IntN(len(w.machines))]
	guard := w.sentinels[w.IntN(len(w.sentinels))]
	switch w.IntN(12) {
	case 0:
		w.restart(s.machine, span, s.start)
	case 1:
		if s.up && w.maySpareData(s) {
			w.restart(s.machine, span, s.start)
			s.wipe()
		}
	case 2:
		if guard.up && w.IntN(3) == 0 && w.maySpareVote() {
			guard.wipe()
		}
		w.restart(guard.machine, span, guard.start)
	case 3:
		s.pausedUntil = w.now + span
	case 4:
		m.pausedUntil = w.now + span
	case 5:
		w.partition(span, func(a, b *machine) bool { return a == s.machine || b == s.machine })
	case 6:
		side := map[*machine]bool{}
		for _, m := range w.machines {
			side[m] = w.IntN(2) == 0
		}
		w.partition(span, func(a, b *machine) bool { return side[a] != side[b] })
	case 7:
		w.partition(span, func(_, _ *machine) bool { return w.IntN(4) == 0 })
	case 8:
		w.loss, w.maxDelay = w.Float64()*w.Float64()*0.4, ms+w.upTo(ms+w.upTo(200*ms))
	case 9: // it keeps its replicas
		w.partition(span, func(a, b *machine) bool {
			return b == s.machine && slices.ContainsFunc(w.sentinels, func(g *sentinel) bool { return g.machine == a })
		})
	default:
		guard.later(0, guard.operate)
	}
}

// operate does what an operator may.
func (s *sentinel) operate() {
	next := s.seat.View()
	switch s.IntN(4) {
	case 0:
		next.SetTimeout(s.timeout())
	case 1:
		s.seat.Forget(s.clock(), &next)
		// To remove one voter of three while another loses its state is to lose the majority.
		if removes := len(next.Voters) < len(s.seat.View().Voters); removes && s.lostVote {
			return
		} else if removes {
			s.removedVote = true
		}
	default:
		next.Handover = true
	}
	s.seat.Propose(next)
	s.flush()
}

func (w *world) restart(m *machine, after time.Duration, start func()) {
	if m.up {
		m.up = false
		w.after(after, start)
	}
}

func (w *world) partition(span time.Duration, parts func(from, to *machine) bool) {
	for _, a := range w.machines {
		for _, b := range w.machines {
			if pair := [2]*machine{a, b}; parts(a, b) {
				w.cut[pair] = true
				w.after(span, func() { delete(w.cut, pair) })
			}
		}
	}
}

// maySpareData reports whether the guarantee covers the loss of a server's folder: the in-sync set
// has another member whose own is whole, and so has any set that the primary has asked for.
func (w *world) maySpareData(s *server) bool {
	if w.newest.Group == "" {
		return false
	}
	hasOther := func(set []failover.Member) bool {
		return slices.ContainsFunc(set, func(m failover.Member) bool { return m.Addr != s.addr && !w.ruined[m.Node] })
	}
	primary := w.server(w.newest.Primary.Addr)
	if primary != s {
		return !w.ruined[w.newest.Primary.Node] || !w.isShrinking() && hasOther(w.newest.InSync)
	}
	return !w.isShrinking() && hasOther(w.newest.InSync)
}

// isShrinking reports whether the primary has made a wish that may yet be granted.
func (w *world) isShrinking() bool { return w.wished >= w.newest.Version }

// maySpareVote reports whether a majority outlives the loss of a sentinel's state.
func (w *world) maySpareVote() bool {
	whole := func(s *sentinel) bool {
		return w.newest.HasVoter(s.id) && s.seat.log != nil && slices.Equal(s.seat.log.view.Voters, w.newest.Voters)
	}
	if w.lostVote || w.removedVote || len(w.sentinels) < 3 || len(w.newest.Voters) != len(w.sentinels) || slices.ContainsFunc(w.sentinels, func(s *sentinel) bool { return !whole(s) }) {
		return false
	}
	w.lostVote = true
	return true
}

// simulate runs one history of faults, heals all, and expects writes to come back.
func simulate(t *testing.T, seed uint64, f flaw) *world {
	t.Helper()
	w := newWorld(t, seed, f)
	w.runFor(w.upTo(2 * time.Second))
	for range 10 {
		w.injectFault()
		w.runFor(w.upTo(ms + w.upTo(1500*ms)))
	}
	w.loss, w.maxDelay = 0, 2*ms
	w.runFor(2500 * ms)
	healed := w.now
	isWell := func() bool { return w.lastAck > healed && len(w.newest.InSync) == len(w.servers) }
	for !isWell() && w.now < healed+10*time.Second {
		w.runFor(100 * ms)
	}
	if !isWell() {
		w.failf("no recovery: the last write was at %v, under %+v", w.lastAck, w.newest)
	}
	return w
}

func TestSimulation(t *testing.T) {
	var failovers uint64
	for seed := *firstSeed; seed < *firstSeed+uint64(*histories); seed++ {
		w := simulate(t, seed, noFlaw)
		if w.failure != nil {
			t.Errorf("-seed %d: %v", seed, w.failure)
		}
		failovers += w.newest.Epoch - 1
	}
	t.Logf("%d histories, %d failovers", *histories, failovers)
	require.GreaterOrEqual(t, failovers, uint64(*histories/2))
}

func TestSimulationRepeats(t *testing.T) {
	trace := func() string {
		w := simulate(t, 7, noFlaw)
		return fmt.Sprint(w.serial, w.observed.offset, w.newest)
	}
	require.Equal(t, trace(), trace())
}

func TestSimulationNoticesFlaws(t *testing.T) {
	for name, c := range map[string]struct {
		flaw flaw
		want string
	}{
		"without the in-sync rule":       {noInSyncRule, "lost write"},
		"without the lease":              {noLease, "stale read"},
		"without waiting out the lease":  {noWait, "stale read"},
		"following a primary's next run": {followsAnybody, "lost write"},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(500) {
				if err := simulate(t, seed, c.flaw).failure; err != nil && strings.Contains(err.Error(), c.want) {
					t.Logf("-seed %d: %v", seed, err)
					return
				}
			}
			t.Fatalf("no history had a %s", c.want)
		})
	}
}
