package consensus

import (
	"slices"
	"time"

	"github.com/sorrel-db/sorrel/internal/failover"
)

// A server is a model of a data node's shell. Its journal and its stored view are on its disk.
type server struct {
	*machine
	peer    failover.Peer
	stored  failover.View
	journal *entry
	logged  bool

	node      *failover.Node
	upstream  *link
	followers []*link
	held      []reply
	released  int64
}

type reply struct {
	shown, before *entry
	write         bool
}

// A link is a connection for replication.
type link struct {
	primary, replica *server
	member           failover.Member
	heard            time.Duration
}

func (w *world) server(addr string) *server {
	return w.servers[slices.IndexFunc(w.servers, func(s *server) bool { return s.addr == addr })]
}

func (s *server) wipe() {
	s.ruined[s.peer.Node] = true
	s.peer.Node, s.stored, s.journal = s.name("node"), failover.View{}, new(entry)
}

func (s *server) start() {
	s.boot()
	s.peer.Boot, s.logged = s.name("boot"), s.journal.offset > 0
	s.node = failover.NewNode(s.clock(), s.peer, s.stored)
	s.upstream, s.followers, s.held = nil, nil, nil
	s.every(50*ms, s.tick)
}

func (s *server) obey(order failover.Order) failover.Report {
	if s.node.Accepts(order) {
		if order.View.Epoch != s.node.View().Epoch {
			s.stored, s.followers, s.held, s.released = order.View, nil, nil, 0
			s.unlink()
		}
		s.node.Adopt(s.clock(), order.View)
		s.release()
	}
	facts := failover.Facts{Offset: s.journal.offset, Logged: s.logged, Priority: 1 + len(s.addr)%2}
	if s.node.IsPrimary() {
		for _, other := range s.servers { // as if each had been told to replicate it
			facts.Replicas = append(facts.Replicas, other.addr)
		}
	}
	return s.node.Report(s.clock(), order.From, facts)
}

func (s *server) tick() {
	if s.node.Tick(s.clock()) {
		s.release()
		s.journal = s.journal.next()
		s.node.Beat(s.clock(), s.journal.offset)
	}
	s.serve()
	for _, l := range s.followers {
		s.feed(l)
	}
	if s.upstream != nil && s.now-s.upstream.heard > 400*ms {
		s.unlink()
	}
	if view := s.node.View(); s.upstream == nil && view.Group != "" && view.Primary.Addr != s.addr {
		s.connect(view)
	}
}

// serve runs a client's read or write, if the node takes commands.
func (s *server) serve() {
	from, until := s.node.Lease()
	if !s.node.IsPrimary() || s.clock() < from && s.flaw != noWait || s.clock() >= until && s.flaw != noLease {
		return
	}
	write := s.IntN(2) == 0
	if write {
		s.journal = s.journal.next()
	}
	// A read waits only for the last write to its own keys, which may be long past.
	if !write && s.IntN(2) == 0 && s.released > 0 {
		if !s.journal.holds(s.observed) {
			s.answer(s, s.journal, s.observed, false)
		}
		return
	}
	s.held = append(s.held, reply{s.journal, s.observed, write})
	s.release()
}

func (s *server) release() {
	limit := s.node.Limit()
	if s.flaw == noInSyncRule {
		limit = failover.Unlimited
	}
	s.released = max(s.released, min(limit, s.journal.offset))
	for len(s.held) > 0 && s.held[0].shown.offset <= s.released {
		s.answer(s, s.held[0].shown, s.held[0].before, s.held[0].write)
		s.held = s.held[1:]
	}
}

func (s *server) connect(view failover.View) {
	p := s.server(view.Primary.Addr)
	l := &link{primary: p, replica: s, member: failover.Member{Peer: s.peer, Addr: s.addr}, heard: s.now}
	s.upstream = l
	s.send(p.machine, func() {
		if p.node.Leads(view.Group, view.Epoch) || s.flaw == followsAnybody {
			p.followers = append(slices.DeleteFunc(p.followers, func(old *link) bool { return old.replica == s }), l)
			p.feed(l)
		} else {
			p.send(s.machine, func() { l.heard = 0 })
		}
	})
}

func (s *server) unlink() {
	if l := s.upstream; l != nil {
		s.upstream = nil
		s.send(l.primary.machine, l.close)
	}
}

func (l *link) close() {
	if p := l.primary; slices.Contains(p.followers, l) {
		p.followers = slices.DeleteFunc(p.followers, func(other *link) bool { return other == l })
		p.node.Unlinked(p.clock(), l.member.Peer)
	}
}

// feed sends the journal. A replica whose own has gone another way replaces it whole, as in a full sync.
func (s *server) feed(l *link) {
	r, sent := l.replica, s.journal
	s.send(r.machine, func() {
		if r.upstream != l {
			r.send(s.machine, l.close)
			return
		}
		l.heard = r.now
		if !r.journal.holds(sent) || sent.offset == 0 && s.flaw == followsAnybody {
			r.journal = sent
		}
		r.node.Heard(r.clock())
		r.send(s.machine, func() {
			if slices.Contains(s.followers, l) {
				s.node.Acknowledged(l.member, sent.offset)
				s.release()
			}
		})
	})
}

// A sentinel is a model of a seat's shell.
type sentinel struct {
	*machine
	id      uint64
	charter Charter
	state   State
	seat    *Seat
}

func (s *sentinel) wipe() { s.id, s.state, s.charter.Group = s.Uint64()>>1+1, State{}, s.name("group") }

func (s *sentinel) start() {
	s.boot()
	var err error
	if s.seat, err = NewSeat(s.clock(), failover.Voter{ID: s.id, Addr: s.addr}, s.charter, s.state); err != nil {
		s.failf("%s cannot start: %v", s.addr, err)
	}
	s.later(s.upTo(failover.PollInterval), func() {
		s.every(failover.PollInterval, func() {
			s.seat.Tick()
			s.flush()
			s.poll()
		})
	})
}

func (s *sentinel) poll() {
	order, seat := s.seat.Order(), s.seat
	for _, addr := range seat.Nodes() {
		node := s.server(addr)
		s.send(node.machine, func() {
			if order.Found && s.newest.Group != "" && node.stored.Group == "" {
				return // a primary without its state, and sentinels without any, would be a new deployment
			}
			report := node.obey(order)
			s.note(report.View)
			if report.Wish != nil {
				s.wished = max(s.wished, report.View.Version)
			}
			node.send(s.machine, func() {
				if s.seat != seat {
					return
				}
				if err := seat.Hear(s.clock(), addr, report); err != nil {
					s.failf("%s: %v", s.addr, err)
				}
				s.flush()
			})
		})
	}
}

func (s *sentinel) flush() {
	state, out, err := s.seat.Flush(s.clock())
	if err != nil {
		s.failf("%s: %v", s.addr, err)
	}
	if state != nil {
		news := state.View.Version != s.state.View.Version
		s.state = *state
		s.note(state.View)
		if news {
			s.poll()
		}
	}
	for _, e := range out {
		to := s.sentinels[slices.IndexFunc(s.sentinels, func(other *sentinel) bool { return other.addr == e.To.Addr })]
		s.send(to.machine, func() {
			if to.seat.Receive(to.clock(), e) == nil {
				to.flush()
			}
		})
	}
}

// note checks that there is one view of each version.
func (w *world) note(view failover.View) {
	if old, seen := w.views[view.Version]; !seen {
		w.views[view.Version] = view
	} else if old.Primary != view.Primary || !slices.Equal(old.InSync, view.InSync) || !slices.Equal(old.Voters, view.Voters) {
		w.failf("two views of version %d: %+v and %+v", view.Version, old, view)
	}
	if view.Version > w.newest.Version {
		w.newest = view
	}
}
