package council

import (
	"slices"
	"time"

	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/failover"
)

const (
	// joinPatience is how long a node tries to join, or to meet another, at least.
	joinPatience  = 15 * time.Second
	maxApplicants = 256
)

// An intent is a lone node's promise to join the group of its contacts. Its own log stands still from then on,
// since that group may have taken in its shard as it was. It gives up only by taking a fresh ID.
type intent struct {
	Contacts []topology.Card
	since    failover.Instant
}

// An Application asks a member to have a node admitted to a group.
type Application struct {
	Group string
	Join  topology.Join
}

// A Welcome gives a node that has been admitted all that it needs to be a member.
type Welcome struct {
	Secret string
	Log    []byte
}

// An applicant is a node that is to be welcomed as soon as it is admitted.
type applicant struct {
	topology.Card
	at failover.Instant
}

func (c *Council) pursueJoin(now failover.Instant) {
	switch {
	case c.Intent == nil:
	case now-c.Intent.since <= max(c.Card.Timeout, joinPatience):
		c.greet(c.Intent.Contacts[c.ticks/helloTicks%uint64(len(c.Intent.Contacts))], 0, false)
	default:
		c.notef("Gave up joining the node at %s", c.Intent.Contacts[0].Bus())
		if err := c.found(now, c.state); err != nil {
			c.notef("Cannot start afresh: %v", err)
		}
	}
}

func (c *Council) isContact(id uint64) bool {
	return c.Intent != nil && slices.ContainsFunc(c.Intent.Contacts, func(card topology.Card) bool { return card.ID == id })
}

// hearContact applies to a contact that has a group, and notes the voters there, in case that one dies.
func (c *Council) hearContact(m *Message) {
	if !c.isContact(m.From) || m.Hello.Joining {
		return
	}
	for _, card := range m.Hello.Voters {
		if !c.isContact(card.ID) && len(c.Intent.Contacts) < 2*maxVoters {
			c.Intent.Contacts, c.dirty = append(c.Intent.Contacts, card), true
		}
	}
	sh := c.state.Shards[0]
	c.post(*m.Card, true, Message{Application: &Application{m.Group, topology.Join{
		View: sh.View, ConfigEpoch: sh.ConfigEpoch, Slots: sh.Slots, Seen: m.Version,
	}}})
}

func (c *Council) hearApplication(now failover.Instant, m *Message) {
	if m.Application.Group != c.GroupID || c.Intent != nil || c.Forgotten != nil {
		return
	}
	c.applicants = slices.DeleteFunc(c.applicants, func(a applicant) bool { return a.ID == m.From })
	if len(c.applicants) < maxApplicants {
		c.applicants = append(c.applicants, applicant{*m.Card, now})
	}
	if c.members[m.From] == nil {
		join := m.Application.Join
		join.Card = *m.Card
		c.send(now, c.leader, Message{Proposal: &topology.Proposal{Change: join}})
	}
	c.welcomeApplicants(now)
}

func (c *Council) welcomeApplicants(now failover.Instant) {
	c.applicants = slices.DeleteFunc(c.applicants, func(a applicant) bool {
		admitted := c.members[a.ID] != nil
		if admitted {
			c.post(a.Card, true, Message{Welcome: &Welcome{c.Secret, c.log.Introduction()}})
		}
		return admitted || now-a.at > memory
	})
}

func (c *Council) hearWelcome(now failover.Instant, m *Message) {
	if !c.isContact(m.From) || m.To != c.Card.ID {
		return
	}
	brought := c.state.Shards[0].Slots
	g, err := c.openGroup(m.Welcome.Log)
	if err == nil {
		c.GroupID, c.Secret, c.Intent = m.Group, m.Welcome.Secret, nil
		err = c.enter(now, g)
	}
	if err != nil {
		c.notef("Cannot join the node at %s: %v", m.Card.Bus(), err)
		return
	}
	c.noteCard(*m.Card)
	c.hint, c.pulse.urgent = m.Leader, true
	c.notef("Joined a cluster of %d nodes", len(c.state.Nodes))
	if lost := brought.Minus(c.state.ShardOf(c.Card.Name).Slots); !lost.Empty() {
		c.notef("Slots %s belong to another node of the cluster, so this one no longer serves them", lost)
	}
	for _, meeting := range c.meetings {
		c.greet(meeting.with, meeting.ticket, false)
	}
}
