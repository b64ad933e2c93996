package consensus

import (
	"slices"
	"time"

	"github.com/sorrel-db/sorrel/internal/failover"
	"github.com/sorrel-db/sorrel/internal/failover/sim"
)

const ms = time.Millisecond

// A world is one seeded history of a shard and its sentinels, and what clients have been told.
type world struct {
	*sim.World
	sim.Ledger
	servers   []*server
	sentinels []*sentinel

	views   map[uint64]failover.View // every one that was committed
	newest  failover.View
	ruined  map[string]bool // the nodes whose folders were wiped
	lastAck time.Duration
	wished  uint64 // the newest version under which a primary made a wish

	lostVote, removedVote bool
}

func (w *world) server(addr string) *server {
	return w.servers[slices.IndexFunc(w.servers, func(s *server) bool { return s.Addr == addr })]
}

// answer checks a reply that shows a client a journal. The command started when clients had been shown another.
func (w *world) answer(s *server, shown, before *sim.Entry, write bool) {
	epoch := s.Node.View().Epoch
	late := write && shown.Offset > w.Observed.Offset && epoch < w.Reign
	if err := w.Answer(shown, before, epoch, write); err != nil {
		w.Failf("%s: %v", s.Addr, err)
	} else if late && !w.primaryHolds(shown) {
		w.Failf("two primaries: %s acknowledged in epoch %d what epoch %d lacks", s.Addr, epoch, w.Reign)
	}
	if write {
		w.lastAck = w.Now
	}
}

// primaryHolds allows for a reply that was on its way as the epoch changed.
func (w *world) primaryHolds(e *sim.Entry) bool {
	s := w.server(w.newest.Primary.Addr)
	return w.ruined[w.newest.Primary.Node] || s.Journal.Holds(e)
}

// note checks that there is one view of each version.
func (w *world) note(view failover.View) {
	if old, seen := w.views[view.Version]; !seen {
		w.views[view.Version] = view
	} else if old.Primary != view.Primary || !slices.Equal(old.InSync, view.InSync) || !slices.Equal(old.Voters, view.Voters) {
		w.Failf("two views of version %d: %+v and %+v", view.Version, old, view)
	}
	if view.Version > w.newest.Version {
		w.newest = view
	}
}
