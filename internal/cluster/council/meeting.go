package council

import (
	"slices"
	"time"

	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/failover"
	"github.com/sorrel-db/sorrel/internal/slot"
)

const (
	// helloTicks is how many ticks pass between the hellos of a meeting or a join.
	helloTicks  = 2
	maxMeetings = 1024
)

// A Hello says where its sender stands. Both sides draw the same conclusion from each other's.
type Hello struct {
	Meeting   Ticket `json:",omitzero"` // of the side that asked
	Answer    bool   `json:",omitzero"`
	Alone     bool   `json:",omitzero"`
	Joining   bool   `json:",omitzero"`
	Forgotten bool   `json:",omitzero"`
	Slots     slot.Set
	Voters    []topology.Card `json:",omitempty"`
}

// A meeting greets an address until both nodes are in one group, or cannot be.
type meeting struct {
	ticket           Ticket
	with             topology.Card // only the address, at first
	answerBy, giveUp failover.Instant
	answered         bool // its ticket has had its outcome
}

// Meet brings this node and the one at an address into one group. If they are in one, it tells each where the other is.
// It tries for the node timeout at least, though the outcome is [ErrUnanswered] once its patience has run out.
func (c *Council) Meet(now failover.Instant, ip string, busPort int, patience time.Duration) Ticket {
	m := &meeting{ticket: Ticket(c.nextSerial()), answerBy: now + patience, giveUp: now + max(patience, c.Card.Timeout, joinPatience)}
	if len(c.meetings) >= maxMeetings {
		c.answerMeeting(m, ErrTooManyMeetings)
		return m.ticket
	}
	m.with.IP, m.with.BusPort = ip, busPort
	c.meetings = append(c.meetings, m)
	c.greet(m.with, m.ticket, false)
	return m.ticket
}

func (c *Council) greet(to topology.Card, ticket Ticket, answer bool) {
	c.post(to, true, Message{Hello: &Hello{
		Meeting: ticket, Answer: answer, Alone: c.isAlone(), Joining: c.Intent != nil, Forgotten: c.Forgotten != nil,
		Slots: c.state.Assigned(), Voters: c.voterCards(),
	}})
}

func (c *Council) tickMeetings(now failover.Instant) {
	if c.ticks%helloTicks != 0 {
		return
	}
	for _, m := range slices.Clone(c.meetings) {
		if now >= m.giveUp {
			c.endMeeting(m, ErrUnanswered)
			continue
		}
		if now >= m.answerBy {
			c.answerMeeting(m, ErrUnanswered)
		}
		c.greet(m.with, m.ticket, false)
	}
	c.pursueJoin(now)
}

func (c *Council) answerMeeting(m *meeting, err error) {
	if !m.answered {
		m.answered = true
		c.conclude(Outcome{m.ticket, err, err == nil})
	}
}

func (c *Council) endMeeting(m *meeting, err error) {
	if c.answerMeeting(m, err); err != nil {
		c.notef("Cannot meet the node at %s: %v", m.with.Bus(), err)
	}
	c.meetings = slices.DeleteFunc(c.meetings, func(other *meeting) bool { return other == m })
}

func (c *Council) settleMeeting(ticket Ticket, err error) {
	if i := slices.IndexFunc(c.meetings, func(m *meeting) bool { return m.ticket == ticket }); i >= 0 {
		c.endMeeting(c.meetings[i], err)
	}
}

// noticeSelf ends a meeting that has led back to this node.
func (c *Council) noticeSelf(m *Message) {
	if m.Hello != nil && m.From == c.Card.ID {
		c.settleMeeting(m.Hello.Meeting, nil)
	}
}

func (c *Council) hearHello(now failover.Instant, m *Message) {
	settled, err := c.weigh(now, m)
	if !m.Hello.Answer {
		c.greet(*m.Card, m.Hello.Meeting, true)
	} else if settled && m.To == c.Card.ID {
		c.settleMeeting(m.Hello.Meeting, err)
	}
}

// weigh decides who joins whom, and reports whether that leaves nothing to wait for. A node that is alone joins
// one that is not, or one of a lower group ID. While it does it admits nobody, so those that follow it end up where it does.
func (c *Council) weigh(now failover.Instant, m *Message) (settled bool, err error) {
	h := m.Hello
	switch {
	case h.Forgotten || c.Forgotten != nil || m.Group == c.GroupID && c.hasForgotten(m):
		return true, ErrForgotten
	case m.Group == c.GroupID:
		c.noteCard(*m.Card)
		return c.members[m.From] != nil, nil
	case c.Intent != nil:
		c.hearContact(m)
	case h.Joining || c.members[m.From] != nil: // the hello of a member is from before it joined
	case !h.Alone && !c.isAlone():
		return true, ErrTwoClusters
	case !h.Slots.Intersect(c.state.Assigned()).Empty():
		return true, ErrSlotsOverlap
	case c.isAlone() && (!h.Alone || m.Group < c.GroupID):
		c.Intent, c.dirty = &intent{Contacts: []topology.Card{*m.Card}, since: now}, true
		c.hearContact(m)
	}
	return false, nil
}
