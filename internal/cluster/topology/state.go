// Package topology is what a cluster has agreed on: its nodes, its shards and their slots.
//
// A [State] never changes, so any goroutine may read it. A [Change] makes the next one, or meets a [Refusal],
// and does the same on every node. Package council puts the changes in order.
//
// A slot leaves a shard only by a [Grant] from that shard's primary, which has stopped serving it
// by then. Anybody else makes a [Wish]. The exception is an operator's command on a shard that has failed.
package topology

import (
	"cmp"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/sorrel-db/sorrel/internal/failover"
	"github.com/sorrel-db/sorrel/internal/slot"
)

// An Address says where clients and other nodes find a node.
type Address struct {
	IP       string `json:",omitzero"` // empty until the node has met another
	Hostname string `json:",omitzero"`
	Port     int    `json:",omitzero"`
	TLSPort  int    `json:",omitzero"`
	BusPort  int    `json:",omitzero"`
	Label    string `json:",omitzero"` // a name for people
}

// Bus returns the host and port of the node's bus.
func (a Address) Bus() string {
	return net.JoinHostPort(cmp.Or(a.IP, a.Hostname), strconv.Itoa(a.BusPort))
}

// A Card is what a node says of itself.
type Card struct {
	Name string // 40 hexadecimal digits
	ID   uint64 // in Raft; a reset changes it
	Address
	Timeout time.Duration // the silence after which it counts as failed
	Edition uint64        // rises when any of these changes
}

// A Node is a member of the cluster.
type Node struct {
	Card
	Shard   string
	Voter   bool    `json:",omitzero"`
	Failed  bool    `json:",omitzero"` // a majority of the voters have lost touch with it
	Receipt Receipt `json:",omitzero"`
}

// A Receipt says what became of a node's last request. It keeps one that is sent twice from taking effect twice.
type Receipt struct {
	Serial  uint64
	Changed bool    `json:",omitzero"`
	Refusal Refusal `json:",omitzero"`
}

// A Shard is a primary, its replicas and their slots.
type Shard struct {
	// View has the shard's ID as its Group, and a node's name wherever it asks for an address.
	View        failover.View
	ConfigEpoch uint64
	Slots       slot.Set
	// Migrating and Importing name the other shard of each slot that is moving key by key.
	Migrating map[slot.Slot]string `json:",omitempty"`
	Importing map[slot.Slot]string `json:",omitempty"`
	// Copies are slots of others whose keys the shard may hold, out of sight: during a [Transfer] to it, and
	// after it has lost them, by one or by failing, until [DropCopies]. Only a transfer can give it these slots.
	Copies slot.Set `json:",omitzero"`
	// Forfeited are slots that were taken from it while it had failed, and have had no owner since.
	Forfeited slot.Set `json:",omitzero"`
	// Remnants are slots whose migration, from this shard or to it, was broken off.
	// It may have keys there that their owner lacks, until a [Gather], or its operator's [Stabilize].
	Remnants slot.Set `json:",omitzero"`
	// Stranded says that the primary is down and that nobody can succeed it without loss.
	Stranded bool `json:",omitzero"`
}

// ID returns the shard's 40 hexadecimal digits.
func (s *Shard) ID() string { return s.View.Group }

// Primary returns the name of the shard's primary.
func (s *Shard) Primary() string { return s.View.Primary.Addr }

// Nodes returns the names of the shard's nodes, the primary among them.
func (s *Shard) Nodes() []string { return s.View.Nodes }

// IsInSync reports whether a node is in the in-sync set.
func (s *Shard) IsInSync(name string) bool {
	return slices.ContainsFunc(s.View.InSync, func(m failover.Member) bool { return m.Addr == name })
}

// A Wish asks a shard's primary to give up slots. It lasts until a [Grant], a [Decline] or a failover.
type Wish struct {
	From, To string // shards; without To, the slots are to have no owner
	Slots    slot.Set
}

// A Transfer is a move of whole slots. It ends with a [Grant] or a [CancelTransfer], or when either shard fails over.
type Transfer struct {
	ID       string
	From, To string // shards
	Slots    slot.Set
}

// A State is all that a cluster has decided. Neither it nor anything that it points to may be changed.
// A node or shard that a change leaves alone keeps its pointer.
type State struct {
	Version      uint64 // rises with every change; a node that joins or is reset starts over
	CurrentEpoch uint64
	Nodes        []*Node    // in order of name
	Shards       []*Shard   // in order of ID
	Wishes       []Wish     `json:",omitempty"`
	Transfers    []Transfer `json:",omitempty"`
	// Forgotten names the last few nodes to be forgotten, and ForgottenAt is the version that lost the last.
	Forgotten   []string `json:",omitempty"`
	ForgottenAt uint64   `json:",omitzero"`
}

// Found returns the state of a cluster of one, in which a run of the node is the primary of a shard without slots.
func Found(card Card, boot, shard string) *State {
	primary := member(card.Name, boot)
	view := failover.View{
		Group: shard, Version: 1, Epoch: 1, Managed: true,
		Primary: primary, InSync: []failover.Member{primary}, Nodes: []string{card.Name},
	}
	view.SetTimeout(card.Timeout)
	return &State{Version: 1, Nodes: []*Node{{Card: card, Shard: shard, Voter: true}}, Shards: []*Shard{{View: view}}}
}

func member(name, boot string) failover.Member {
	return failover.Member{Peer: failover.Peer{Node: name, Boot: boot}, Addr: name}
}

func (s *State) findNode(name string) (int, bool) {
	return slices.BinarySearchFunc(s.Nodes, name, func(n *Node, name string) int { return cmp.Compare(n.Name, name) })
}

func (s *State) findShard(id string) (int, bool) {
	return slices.BinarySearchFunc(s.Shards, id, func(sh *Shard, id string) int { return cmp.Compare(sh.ID(), id) })
}

// Node returns the node of a name, or nil.
func (s *State) Node(name string) *Node {
	if i, found := s.findNode(name); found {
		return s.Nodes[i]
	}
	return nil
}

// Shard returns the shard of an ID, or nil.
func (s *State) Shard(id string) *Shard {
	if i, found := s.findShard(id); found {
		return s.Shards[i]
	}
	return nil
}

// ShardOf returns a node's shard, or nil if there is no such node.
func (s *State) ShardOf(name string) *Shard {
	if n := s.Node(name); n != nil {
		return s.Shard(n.Shard)
	}
	return nil
}

// Owner returns the shard that has a slot, or nil. It looks at each shard in turn.
func (s *State) Owner(of slot.Slot) *Shard {
	for _, sh := range s.Shards {
		if sh.Slots.Has(of) {
			return sh
		}
	}
	return nil
}

// Assigned returns the slots that have an owner.
func (s *State) Assigned() slot.Set {
	var ranges []slot.Range
	for _, sh := range s.Shards {
		ranges = append(ranges, sh.Slots.Ranges()...)
	}
	return slot.FromRanges(ranges...)
}

// HasFailed reports whether a shard's primary has failed and has no successor.
func (s *State) HasFailed(sh *Shard) bool { return sh.Stranded && s.Node(sh.Primary()).Failed }

// Transfer returns the transfer of an ID, if it is under way.
func (s *State) Transfer(id string) (Transfer, bool) {
	if i := slices.IndexFunc(s.Transfers, func(t Transfer) bool { return t.ID == id }); i >= 0 {
		return s.Transfers[i], true
	}
	return Transfer{}, false
}
