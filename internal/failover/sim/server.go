package sim

import (
	"slices"
	"time"

	"github.com/sorrel-db/sorrel/internal/failover"
)

// A Flaw is a rule that a model breaks on purpose, to show that the checks notice.
type Flaw string

// The flaws that a server can have.
const (
	NoInSyncRule   Flaw = "without the in-sync rule"
	NoLease        Flaw = "without the lease"
	NoWait         Flaw = "without waiting out the lease"
	FollowsAnybody Flaw = "following a primary's next run"
)

// A Server is a model of a data node's shell. Its journal and its stored view are on its disk.
type Server struct {
	*Machine
	Flaw Flaw
	// Find returns the server that a view means by an address, or nil. KnownAs is this one's.
	Find    func(addr string) *Server
	KnownAs string
	Peer    failover.Peer
	Stored  failover.View
	Journal *Entry
	Node    *failover.Node
	// Released is the offset up to which replies have gone out in this epoch.
	Released int64

	logged    bool
	upstream  *link
	followers []*link
	held      []reply
}

type reply struct {
	offset int64
	send   func()
}

// A link is a connection for replication.
type link struct {
	primary, replica *Server
	member           failover.Member
	heard            time.Duration
}

// Start runs a process, which calls serve now and then while it takes commands.
func (s *Server) Start(serve func()) {
	s.Boot()
	s.Peer.Boot, s.logged, s.upstream = s.Name("boot"), s.Journal.Offset > 0, nil
	s.Rejoin()
	s.Every(50*time.Millisecond, func() { s.tick(serve) })
}

// Rejoin starts over from the stored view.
func (s *Server) Rejoin() {
	s.standDown()
	s.Node = failover.NewNode(s.Clock(), s.Peer, s.Stored)
}

func (s *Server) standDown() {
	s.followers, s.held, s.Released = nil, nil, 0
	s.unlink()
}

// Obey takes an order.
func (s *Server) Obey(order failover.Order) failover.Report {
	if s.Node.Accepts(order) {
		if order.View.Epoch != s.Node.View().Epoch {
			s.Stored = order.View
			s.standDown()
		}
		s.Node.Adopt(s.Clock(), order.View)
		s.release()
	}
	return s.Node.Report(s.Clock(), order.From, failover.Facts{Offset: s.Journal.Offset, Logged: s.logged, Priority: 1 + len(s.Addr)%2})
}

func (s *Server) tick(serve func()) {
	if s.Node.Tick(s.Clock()) {
		s.release()
		s.Journal = s.Journal.Next()
		s.Node.Beat(s.Clock(), s.Journal.Offset)
	}
	if from, until := s.Node.Lease(); s.Node.IsPrimary() && (s.Clock() >= from || s.Flaw == NoWait) && (s.Clock() < until || s.Flaw == NoLease) {
		serve()
	}
	for _, l := range s.followers {
		s.feed(l)
	}
	if s.upstream != nil && s.Now-s.upstream.heard > 400*time.Millisecond {
		s.unlink()
	}
	if view := s.Node.View(); s.upstream == nil && view.Group != "" && view.Primary.Addr != s.KnownAs {
		s.connect(view)
	}
}

// Hold sends a reply once the journal is safe as far as it goes now, unless the epoch ends first.
func (s *Server) Hold(send func()) {
	s.held = append(s.held, reply{s.Journal.Offset, send})
	s.release()
}

func (s *Server) release() {
	limit := s.Node.Limit()
	if s.Flaw == NoInSyncRule {
		limit = failover.Unlimited
	}
	s.Released = max(s.Released, min(limit, s.Journal.Offset))
	for len(s.held) > 0 && s.held[0].offset <= s.Released {
		send := s.held[0].send
		s.held = s.held[1:]
		send()
	}
}

func (s *Server) connect(view failover.View) {
	p := s.Find(view.Primary.Addr)
	if p == nil {
		return
	}
	l := &link{primary: p, replica: s, member: failover.Member{Peer: s.Peer, Addr: s.KnownAs}, heard: s.Now}
	s.upstream = l
	s.Send(p.Machine, func() {
		if p.Node.Leads(view.Group, view.Epoch) || s.Flaw == FollowsAnybody {
			p.followers = append(slices.DeleteFunc(p.followers, func(old *link) bool { return old.replica == s }), l)
			p.feed(l)
		} else {
			p.Send(s.Machine, func() { l.heard = 0 })
		}
	})
}

func (s *Server) unlink() {
	if l := s.upstream; l != nil {
		s.upstream = nil
		s.Send(l.primary.Machine, l.close)
	}
}

func (l *link) close() {
	if p := l.primary; slices.Contains(p.followers, l) {
		p.followers = slices.DeleteFunc(p.followers, func(other *link) bool { return other == l })
		p.Node.Unlinked(p.Clock(), l.member.Peer)
	}
}

// feed sends the journal. A replica whose own has gone another way replaces it whole, as in a full sync.
func (s *Server) feed(l *link) {
	r, sent := l.replica, s.Journal
	s.Send(r.Machine, func() {
		if r.upstream != l {
			r.Send(s.Machine, l.close)
			return
		}
		l.heard = r.Now
		if !r.Journal.Holds(sent) || sent.Offset == 0 && s.Flaw == FollowsAnybody {
			r.Journal = sent
		}
		r.Node.Heard(r.Clock())
		r.Send(s.Machine, func() {
			if slices.Contains(s.followers, l) {
				s.Node.Acknowledged(l.member, sent.Offset)
				s.release()
			}
		})
	})
}
