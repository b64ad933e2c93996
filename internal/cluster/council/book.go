package council

import (
	"maps"
	"slices"

	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/failover"
)

// A Directory passes on addresses, from or to a node that cannot find a leader.
type Directory struct {
	Cards  []topology.Card
	Answer bool `json:",omitzero"`
}

func (c *Council) bookIndex(id uint64) int {
	return slices.IndexFunc(c.Book, func(card topology.Card) bool { return card.ID == id })
}

// cardOf returns the newest card that is known of another member.
func (c *Council) cardOf(id uint64) (card topology.Card, known bool) {
	if n := c.members[id]; n != nil {
		card = n.Card
	}
	if i := c.bookIndex(id); i >= 0 && c.Book[i].Edition > card.Edition {
		card = c.Book[i]
	}
	return card, card.ID != 0
}

func (c *Council) noteCard(card topology.Card) {
	if old, _ := c.cardOf(card.ID); card.ID == c.Card.ID || card.Edition <= old.Edition {
		return
	}
	if i := c.bookIndex(card.ID); i >= 0 {
		c.Book[i] = card
	} else {
		c.Book = append(c.Book, card)
	}
	c.dirty = true
}

// prune drops what a state that is known to be recent has made needless.
func (c *Council) prune() {
	c.Book = slices.DeleteFunc(c.Book, func(card topology.Card) bool {
		n := c.members[card.ID]
		return n == nil || n.Edition >= card.Edition
	})
	if len(c.peers) > len(c.members) {
		maps.DeleteFunc(c.peers, func(id uint64, _ *peer) bool { return c.members[id] == nil })
	}
	c.hint = 0
}

// gossip swaps addresses with one node that is known to have moved, and with one that may not have.
func (c *Council) gossip(now failover.Instant) {
	c.gossiped++
	turn := c.gossiped + int(c.Card.ID>>32)
	question := Message{Directory: c.directory(false)}
	if len(c.Book) > 0 {
		c.send(now, c.Book[turn%len(c.Book)].ID, question)
	}
	if id := c.state.Nodes[turn%len(c.state.Nodes)].ID; id != c.Card.ID {
		c.send(now, id, question)
	}
}

func (c *Council) directory(answer bool) *Directory {
	return &Directory{slices.Concat(c.Book, c.voterCards()), answer}
}

func (c *Council) voterCards() (cards []topology.Card) {
	for _, v := range c.voters {
		if v.ID != c.Card.ID {
			card, _ := c.cardOf(v.ID)
			cards = append(cards, card)
		}
	}
	return cards
}

func (c *Council) hearDirectory(m *Message) {
	for _, card := range m.Directory.Cards {
		c.noteCard(card)
	}
	if m.Leader != 0 && m.Version >= c.state.Version {
		c.hint = m.Leader
	}
	if card, known := c.cardOf(m.From); known && !m.Directory.Answer {
		c.post(card, false, Message{Card: new(c.Card), Directory: c.directory(true)})
	}
}
