package consensus

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/failover"
	"github.com/sorrel-db/sorrel/internal/failover/sim"
)

// A server is a data node and its clients.
type server struct {
	sim.Server
	w *world
}

func (s *server) wipe() {
	s.w.ruined[s.Peer.Node] = true
	s.Peer.Node, s.Stored, s.Journal = s.Name("node"), failover.View{}, new(sim.Entry)
}

func (s *server) start() { s.Start(s.serve) }

func (s *server) obey(order failover.Order) failover.Report {
	report := s.Obey(order)
	if s.Node.IsPrimary() {
		for _, other := range s.w.servers { // as if each had been told to replicate it
			report.Replicas = append(report.Replicas, other.Addr)
		}
	}
	return report
}

// serve runs a client's read or write.
func (s *server) serve() {
	write := s.IntN(2) == 0
	if write {
		s.Journal = s.Journal.Next()
	}
	shown, before := s.Journal, s.w.Observed
	// A read waits only for the last write to its own keys, which may be long past.
	if write || s.IntN(2) == 0 || s.Released == 0 {
		s.Hold(func() { s.w.answer(s, shown, before, write) })
	} else if !shown.Holds(before) {
		s.w.answer(s, shown, before, false)
	}
}

// A sentinel is a model of a seat's shell.
type sentinel struct {
	*sim.Machine
	w       *world
	id      uint64
	charter Charter
	state   State
	seat    *Seat
}

func (s *sentinel) wipe() { s.id, s.state, s.charter.Group = s.Uint64()>>1+1, State{}, s.Name("group") }

func (s *sentinel) start() {
	s.Boot()
	var err error
	if s.seat, err = NewSeat(s.Clock(), failover.Voter{ID: s.id, Addr: s.Addr}, s.charter, s.state); err != nil {
		s.Failf("%s cannot start: %v", s.Addr, err)
	}
	s.Later(s.UpTo(failover.PollInterval), func() {
		s.Every(failover.PollInterval, func() {
			s.seat.Tick()
			s.flush()
			s.poll()
		})
	})
}

func (s *sentinel) poll() {
	order, seat := s.seat.Order(), s.seat
	for _, addr := range seat.Nodes() {
		node := s.w.server(addr)
		s.Send(node.Machine, func() {
			if order.Found && s.w.newest.Group != "" && node.Stored.Group == "" {
				return // a primary without its state, and sentinels without any, would be a new deployment
			}
			report := node.obey(order)
			s.w.note(report.View)
			if report.Wish != nil {
				s.w.wished = max(s.w.wished, report.View.Version)
			}
			node.Send(s.Machine, func() {
				if s.seat != seat {
					return
				}
				if err := seat.Hear(s.Clock(), addr, report); err != nil {
					s.Failf("%s: %v", s.Addr, err)
				}
				s.flush()
			})
		})
	}
}

func (s *sentinel) flush() {
	state, out, err := s.seat.Flush(s.Clock())
	if err != nil {
		s.Failf("%s: %v", s.Addr, err)
	}
	if state != nil {
		news := state.View.Version != s.state.View.Version
		s.state = *state
		s.w.note(state.View)
		if news {
			s.poll()
		}
	}
	for _, e := range out {
		to := s.w.sentinels[slices.IndexFunc(s.w.sentinels, func(other *sentinel) bool { return other.Addr == e.To.Addr })]
		s.Send(to.Machine, func() {
			if to.seat.Receive(to.Clock(), e) == nil {
				to.flush()
			}
		})
	}
}
