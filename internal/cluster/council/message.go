package council

import (
	"encoding/json"
	"errors"
	"slices"

	pb "go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/failover"
	"github.com/sorrel-db/sorrel/internal/failover/raftlog"
)

// An Envelope is a message on its way. It may be lost, repeated or overtaken.
type Envelope struct {
	To      topology.Address
	Name    string // of the node that it is for, if that is known
	Guest   bool   // it belongs to a meeting, so the two may share no secret
	Message *Message
}

// An Origin is what the bus knows of a message's sender.
type Origin struct {
	Member bool // it has proved the group's secret, and not just credentials
	IP     string
}

// A Message goes from one council to another. It has one of the parts that follow its card, and is never changed.
type Message struct {
	Group   string
	From    uint64
	To      uint64         `json:",omitzero"`
	Version uint64         // of the sender's state
	Leader  uint64         `json:",omitzero"`
	Card    *topology.Card `json:",omitzero"` // the sender's, if the receiver may lack it

	Raft       []byte             `json:",omitzero"`
	Pulse      *Pulse             `json:",omitzero"`
	Echo       *Echo              `json:",omitzero"`
	Proposal   *topology.Proposal `json:",omitzero"`
	Directory  *Directory         `json:",omitzero"`
	Dismissal  bool               `json:",omitzero"` // the receiver has been forgotten
	RolledBack bool               `json:",omitzero"` // see [raftlog.ErrRolledBack]

	Hello       *Hello       `json:",omitzero"`
	Application *Application `json:",omitzero"`
	Welcome     *Welcome     `json:",omitzero"`
}

// Encode returns the message as the bus carries it.
func (m *Message) Encode() []byte {
	data, _ := json.Marshal(m) // it has only strings and numbers
	return data
}

// Decode undoes [Message.Encode].
func Decode(data []byte) (*Message, error) {
	m := new(Message)
	return m, json.Unmarshal(data, m)
}

// A peer is what was last heard from another member.
type peer struct {
	heardAt         failover.Instant
	version, leader uint64
	probedAt        failover.Instant // when a heartbeat last went to it in its silence
	watchedAt       failover.Instant // when this voter began to expect its pulses
}

func (c *Council) peer(id uint64) *peer {
	if c.peers[id] == nil {
		c.peers[id] = &peer{heardAt: never, probedAt: never, watchedAt: never}
	}
	return c.peers[id]
}

// Receive takes a message. It drops one that is not for this node, or that its sender may not send.
func (c *Council) Receive(now failover.Instant, m *Message, from Origin) {
	if m.From == c.Card.ID || m.From == 0 || m.Card != nil && m.Card.ID != m.From {
		c.noticeSelf(m)
		return
	}
	if m.Card != nil && m.Card.IP == "" {
		card := *m.Card
		card.IP, m = from.IP, new(*m)
		m.Card = &card
	}
	switch {
	case m.Card != nil && m.Hello != nil:
		c.hearHello(now, m)
	case m.Card != nil && m.Application != nil:
		c.hearApplication(now, m)
	case m.Card != nil && m.Welcome != nil:
		c.hearWelcome(now, m)
	case !from.Member || m.Group != c.GroupID || m.To != c.Card.ID || c.Forgotten != nil:
	case m.Dismissal:
		c.dismiss()
	case c.hasForgotten(m):
		if m.Card != nil {
			c.post(*m.Card, false, Message{Dismissal: true})
		}
	default:
		p := c.peer(m.From)
		p.heardAt, p.version, p.leader = now, m.Version, m.Leader
		if m.Card != nil {
			c.noteCard(*m.Card)
		}
		c.handle(now, m)
	}
}

// hasForgotten reports whether the sender of a message from this group has been removed. Its own state always has it.
func (c *Council) hasForgotten(m *Message) bool {
	return c.members[m.From] == nil && c.state.Version >= m.Version
}

func (c *Council) handle(now failover.Instant, m *Message) {
	switch {
	case m.Raft != nil:
		if err := c.log.Receive(m.Raft); errors.Is(err, raftlog.ErrRolledBack) {
			c.notef("Asking for an election, to catch up: %v", err)
			c.send(now, m.From, Message{RolledBack: true})
		} else if err != nil {
			c.notef("A member sent a malformed message: %v", err)
		}
	case m.RolledBack && c.chair != nil:
		if err := c.reopen(now); err != nil {
			c.notef("Cannot stand down: %v", err)
		}
	case m.Pulse != nil:
		c.hearPulse(now, m.From, m.Pulse)
	case m.Echo != nil:
		c.hearEcho(*m.Echo)
	case m.Proposal != nil && c.chair != nil:
		c.chair.take(now, *m.Proposal)
	case m.Directory != nil:
		c.hearDirectory(m)
	}
}

// send posts a message to a member, if it can be found. One to this node is handled at once.
func (c *Council) send(now failover.Instant, to uint64, m Message) {
	if to == c.Card.ID {
		m.From = to
		c.handle(now, &m)
	} else if card, known := c.cardOf(to); known {
		if c.mayBeUnknown(now, to) {
			m.Card = new(c.Card)
		}
		c.post(card, false, m)
	}
}

// mayBeUnknown reports whether a member may not know where to answer this node.
func (c *Council) mayBeUnknown(now failover.Instant, to uint64) bool {
	return c.leader == 0 || c.isAdrift(now) || c.members[c.Card.ID].Card != c.Card || c.chair != nil && c.peer(to).version != c.state.Version
}

func (c *Council) post(to topology.Card, guest bool, m Message) {
	m.Group, m.From, m.To, m.Version, m.Leader = c.GroupID, c.Card.ID, to.ID, c.state.Version, c.leader
	if guest {
		m.Card = new(c.Card)
	}
	c.out.Send = append(c.out.Send, Envelope{to.Address, to.Name, guest, &m})
}

func (c *Council) sendRaft(now failover.Instant, messages []*pb.Message) error {
	for _, m := range messages {
		if m.GetType() == pb.MsgHeartbeat && !c.needsHeartbeat(now, m.GetTo()) {
			continue
		}
		data, err := proto.Marshal(m)
		if err != nil {
			return err
		}
		c.send(now, m.GetTo(), Message{Raft: data})
	}
	return nil
}

// needsHeartbeat spares a learner that is up to date, and tries one that is silent only now and then.
func (c *Council) needsHeartbeat(now failover.Instant, id uint64) bool {
	p := c.peer(id)
	switch {
	case c.isVoter(id):
		return true
	case now-p.heardAt <= memory:
		return p.version != c.state.Version || p.leader != c.Card.ID
	case now-p.probedAt <= memory:
		return false
	}
	p.probedAt = now
	return true
}

func (c *Council) isVoter(id uint64) bool { return slices.Contains(c.voters, failover.Voter{ID: id}) }
