package consensus

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/cryptotest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/failover"
	"github.com/sorrel-db/sorrel/internal/failover/sim"
)

var (
	histories = flag.Int("histories", 200, "how many histories to simulate")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first history")
)

func newWorld(t *testing.T, seed uint64, f sim.Flaw) *world {
	t.Helper()
	cryptotest.SetGlobalRandom(t, seed) // Raft draws its election timeouts from there
	w := &world{
		World: sim.NewWorld(seed), Ledger: sim.Ledger{Observed: new(sim.Entry)},
		views: map[uint64]failover.View{}, ruined: map[string]bool{},
	}
	for range 2 + w.IntN(3) {
		m := w.NewMachine("server")
		s := &server{sim.Server{Machine: m, Flaw: f, KnownAs: m.Addr, Find: func(addr string) *sim.Server { return &w.server(addr).Server }}, w}
		w.servers = append(w.servers, s)
		s.wipe()
		s.start()
	}
	count := []int{1, 3, 3, 3, 5}[w.IntN(5)]
	charter := Charter{Primary: w.servers[0].Addr, Quorum: 1 + w.IntN(count/2+1), Timeout: w.timeout()}
	for range count {
		s := &sentinel{w: w, Machine: w.NewMachine("sentinel"), charter: charter}
		w.sentinels = append(w.sentinels, s)
		s.wipe()
		s.start()
	}
	return w
}

func (w *world) timeout() time.Duration { return 300*ms + w.UpTo(700*ms) }

// target picks a server, and most often the primary.
func (w *world) target() *server {
	if w.newest.Group != "" && w.IntN(2) == 0 {
		return w.server(w.newest.Primary.Addr)
	}
	return w.servers[w.IntN(len(w.servers))]
}

func (w *world) injectFault() {
	span, s := w.UpTo(2500*ms), w.target()
	guard := w.sentinels[w.IntN(len(w.sentinels))]
	switch w.IntN(12) {
	case 0:
		w.Restart(s.Machine, span, s.start)
	case 1:
		if s.Up && w.maySpareData(s) {
			w.Restart(s.Machine, span, s.start)
			s.wipe()
		}
	case 2:
		if guard.Up && w.IntN(3) == 0 && w.maySpareVote() {
			guard.wipe()
		}
		w.Restart(guard.Machine, span, guard.start)
	case 3, 4, 5, 6, 7, 8:
		w.Disturb(span, s.Machine)
	case 9: // it keeps its replicas
		w.Partition(span, func(a, b *sim.Machine) bool {
			return b == s.Machine && slices.ContainsFunc(w.sentinels, func(g *sentinel) bool { return g.Machine == a })
		})
	default:
		guard.Later(0, guard.operate)
	}
}

// operate does what an operator may.
func (s *sentinel) operate() {
	next := s.seat.View()
	switch s.IntN(4) {
	case 0:
		next.SetTimeout(s.w.timeout())
	case 1:
		s.seat.Forget(s.Clock(), &next)
		// To remove one voter of three while another loses its state is to lose the majority.
		if removes := len(next.Voters) < len(s.seat.View().Voters); removes && s.w.lostVote {
			return
		} else if removes {
			s.w.removedVote = true
		}
	default:
		next.Handover = true
	}
	s.seat.Propose(next)
	s.flush()
}

// maySpareData reports whether the guarantee covers the loss of a server's folder: the in-sync set
// has another member whose own is whole, and so has any set that the primary has asked for.
func (w *world) maySpareData(s *server) bool {
	if w.newest.Group == "" {
		return false
	}
	hasOther := func(set []failover.Member) bool {
		return slices.ContainsFunc(set, func(m failover.Member) bool { return m.Addr != s.Addr && !w.ruined[m.Node] })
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
func simulate(t *testing.T, seed uint64, f sim.Flaw) *world {
	t.Helper()
	w := newWorld(t, seed, f)
	w.RunFor(w.UpTo(2 * time.Second))
	for range 10 {
		w.injectFault()
		w.RunFor(w.UpTo(ms + w.UpTo(1500*ms)))
	}
	w.Calm()
	w.RunFor(2500 * ms)
	healed := w.Now
	isWell := func() bool { return w.lastAck > healed && len(w.newest.InSync) == len(w.servers) }
	for !isWell() && w.Now < healed+10*time.Second {
		w.RunFor(100 * ms)
	}
	if !isWell() {
		w.Failf("no recovery: the last write was at %v, under %+v", w.lastAck, w.newest)
	}
	return w
}

func TestSimulation(t *testing.T) {
	var failovers uint64
	for seed := *firstSeed; seed < *firstSeed+uint64(*histories); seed++ {
		w := simulate(t, seed, "")
		if w.Failure != nil {
			t.Errorf("-seed %d: %v", seed, w.Failure)
		}
		failovers += w.newest.Epoch - 1
	}
	t.Logf("%d histories, %d failovers", *histories, failovers)
	require.GreaterOrEqual(t, failovers, uint64(*histories/2))
}

func TestSimulationRepeats(t *testing.T) {
	trace := func() string {
		w := simulate(t, 7, "")
		return fmt.Sprint(w.Uint64(), w.Observed.Offset, w.newest)
	}
	require.Equal(t, trace(), trace())
}

func TestSimulationNoticesFlaws(t *testing.T) {
	for flaw, want := range map[sim.Flaw]error{
		sim.NoInSyncRule: sim.ErrLostWrite, sim.NoLease: sim.ErrStaleRead, sim.NoWait: sim.ErrStaleRead, sim.FollowsAnybody: sim.ErrLostWrite,
	} {
		t.Run(string(flaw), func(t *testing.T) {
			for seed := range uint64(500) {
				if err := simulate(t, seed, flaw).Failure; err != nil && strings.Contains(err.Error(), want.Error()) {
					t.Logf("-seed %d: %v", seed, err)
					return
				}
			}
			t.Fatalf("no history had a %s", want)
		})
	}
}
