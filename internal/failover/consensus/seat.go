// Package consensus joins the controllers of a shard into a Raft group, which commits its views.
//
// A [Seat] reads no clock and does no I/O. After each call that changes it, its shell calls [Seat.Flush],
// stores the state that it is given, and only then sends anything or tells anybody the view.
// The package is apart from failover so that a data node does not import Raft.
//
// A group is founded on its primary, never on a timeout. Controllers that have no group call on that node, which
// tells each of the others. One that sees a quorum offers it a first view, and the node keeps the first that it is offered.
package consensus

import (
	"fmt"
	"maps"
	"slices"
	"time"

	pb "go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"github.com/sorrel-db/sorrel/internal/failover"
)

// proposalPatience is how long a leader waits for its proposal before it makes another.
const proposalPatience = 3 * failover.PollInterval

// A Charter is what a seat needs to find or found its group. Once there is one, the view overrules it.
type Charter struct {
	Group   string // a random name, for a group that this seat founds
	Primary string
	Quorum  int
	Timeout time.Duration
}

// State is what a seat keeps across restarts. A seat that has lost it must take a new ID.
type State struct {
	View failover.View // the newest that it knew, which may be ahead of its log
	Log  []byte
}

// An Envelope goes from one seat to another. It may be lost, repeated or overtaken.
type Envelope struct {
	To      failover.Voter
	Group   string
	Opinion failover.Opinion
	Raft    []byte
}

// A Seat is one controller and its part of the log. It is not safe for concurrent use.
type Seat struct {
	*failover.Controller
	self    failover.Voter
	charter Charter
	offer   failover.View // the first view, if it has one to offer
	log     *log          // nil until it has a group
	callers map[uint64]failover.Voter

	stored     uint64 // the version in the last State
	proposed   uint64 // the version that its last proposal was to replace
	proposedAt failover.Instant
	opinionDue bool
}

// NewSeat returns a seat that resumes from a state, which is empty at first.
func NewSeat(now failover.Instant, self failover.Voter, charter Charter, state State) (*Seat, error) {
	s := &Seat{Controller: failover.NewController(now, self), self: self, charter: charter, callers: map[uint64]failover.Voter{}}
	if state.View.Group == "" {
		return s, nil
	}
	s.stored = state.View.Version
	return s, s.join(now, state.View, state.Log)
}

func (s *Seat) join(now failover.Instant, view failover.View, record []byte) (err error) {
	s.Learn(now, view)
	if s.log, err = openLog(s.self.ID, record); err != nil {
		return err
	}
	if voters := s.log.view.Voters; len(voters) > 0 && voters[0].ID == s.self.ID {
		return s.log.Campaign() // it spares a new group a timeout, and cannot unseat a leader
	}
	return nil
}

// Nodes returns the addresses that are to be sent the Order.
func (s *Seat) Nodes() []string {
	if s.log == nil {
		return []string{s.charter.Primary}
	}
	return s.View().Nodes
}

// IsPeer reports whether an address is that of a voter, or of one who has called.
func (s *Seat) IsPeer(addr string) bool {
	at := func(v failover.Voter) bool { return v.Addr == addr }
	return slices.ContainsFunc(s.View().Voters, at) || slices.ContainsFunc(slices.Collect(maps.Values(s.callers)), at)
}

// Recharter changes what a group that the seat founds will start with.
func (s *Seat) Recharter(quorum int, timeout time.Duration) {
	s.charter.Quorum, s.charter.Timeout = quorum, timeout
}

// Order returns what to tell a node.
func (s *Seat) Order() failover.Order {
	if s.log == nil {
		return failover.Order{From: s.self, View: s.offer, Found: s.offer.Group != ""}
	}
	return failover.Order{From: s.self, View: s.View()}
}

// Hear takes a node's answer to an order.
func (s *Seat) Hear(now failover.Instant, addr string, r failover.Report) error {
	if s.log == nil {
		if r.View.Group == "" {
			s.prepareOffer(addr, r)
			return nil
		}
		var record []byte
		if r.View.Version == 1 && r.View.HasVoter(s.self.ID) {
			record = foundingRecord(r.View)
		}
		if err := s.join(now, r.View, record); err != nil {
			return err
		}
	}
	s.Controller.Hear(now, addr, r)
	return nil
}

func (s *Seat) prepareOffer(addr string, r failover.Report) {
	s.offer = failover.View{}
	if r.Following != "" || len(r.Callers) < s.charter.Quorum || !slices.Contains(r.Callers, s.self) {
		return
	}
	primary := failover.Member{Peer: r.Peer, Addr: addr}
	s.offer = failover.View{
		Group: s.charter.Group, Version: 1, Epoch: 1, Primary: primary, InSync: []failover.Member{primary},
		Nodes: []string{addr}, Voters: r.Callers, Quorum: s.charter.Quorum,
	}
	s.offer.SetTimeout(s.charter.Timeout)
}

// Receive takes an envelope. It refuses one that is for another seat or group.
func (s *Seat) Receive(now failover.Instant, e Envelope) error {
	from := e.Opinion.From
	if s.log == nil || e.Group != s.View().Group || e.To.ID != s.self.ID || from.ID == s.self.ID {
		return fmt.Errorf("this is not voter %x of group %q", e.To.ID, e.Group)
	}
	s.callers[from.ID] = from
	s.Consider(now, e.Opinion)
	if e.Raft == nil {
		return nil
	}
	return s.log.Receive(e.Raft)
}

// Tick is called once in each [failover.PollInterval].
func (s *Seat) Tick() {
	if s.log != nil {
		s.log.Tick()
		s.opinionDue = true
	}
}

// Propose offers a changed copy of the view. Whether it was taken shows in a later view.
func (s *Seat) Propose(next failover.View) {
	if s.log != nil {
		s.log.propose(s.View(), next)
	}
}

// Flush returns the state to store, if it has changed, and what to send after that. An error is the end of the seat.
func (s *Seat) Flush(now failover.Instant) (*State, []Envelope, error) {
	if s.log == nil {
		return nil, nil, nil
	}
	if version := s.View().Version; s.log.IsLeader() && (version != s.proposed || now-s.proposedAt > proposalPatience) {
		if next, changed := s.Decide(now); changed {
			s.Propose(next)
			s.proposed, s.proposedAt = version, now
		}
	}
	work, err := s.log.Drain()
	if err != nil {
		return nil, nil, err
	}
	s.Learn(now, s.log.view)
	out, err := s.address(now, work.Messages)
	if err != nil || !work.Changed && s.stored == s.View().Version {
		return nil, out, err
	}
	s.stored = s.View().Version
	record, err := s.log.Record()
	return &State{View: s.View(), Log: record}, out, err
}

// address puts messages in envelopes. When an opinion is due, it adds one for each voter that has none.
func (s *Seat) address(now failover.Instant, messages []*pb.Message) (out []Envelope, err error) {
	view := s.View()
	post := func(to failover.Voter, data []byte) {
		out = append(out, Envelope{To: to, Group: view.Group, Opinion: s.Opinion(now), Raft: data})
	}
	for _, m := range messages {
		data, err := proto.Marshal(m)
		if err != nil {
			return nil, err
		}
		if to, known := s.find(m.GetTo()); known {
			post(to, data)
		}
	}
	if s.opinionDue {
		for _, v := range view.Voters {
			if v.ID != s.self.ID && !slices.ContainsFunc(out, func(e Envelope) bool { return e.To.ID == v.ID }) {
				to, _ := s.find(v.ID)
				post(to, nil)
			}
		}
	}
	s.opinionDue = false
	return out, nil
}

// find prefers the address that a voter last called from, since it may have moved.
func (s *Seat) find(id uint64) (failover.Voter, bool) {
	if v, called := s.callers[id]; called {
		return v, true
	}
	for _, v := range slices.Concat(s.View().Voters, s.log.view.Voters) {
		if v.ID == id {
			return v, true
		}
	}
	return failover.Voter{}, false
}
