// Package failover decides which node of a shard is its primary, and when that primary may answer.
//
// It is two state machines, which read no clock and do no I/O. A [Controller] watches the
// nodes and proposes the next [View]; package consensus commits it, if the one before it is still
// the newest. A [Node] obeys the newest view that it has been shown. Data flows over ordinary replication.
//
// These rules keep every acknowledged write:
//
//   - A primary acknowledges only what all members of the in-sync set hold.
//   - The set changes only at its primary's wish. The primary waits for a newcomer from before
//     it wishes for it, and for a leaver until it sees the view without it.
//   - Only a member succeeds a primary, in a new epoch, with the set unchanged. It has stopped
//     following by then, so the old primary can neither hear from it nor be rid of it.
//
// None of that needs a clock. Reads do, since a round trip for each was turned down: a primary answers
// under a lease, which runs from the last heartbeat that all members acknowledged, and which its successor waits out.
package failover

import (
	"errors"
	"net"
	"slices"
	"strconv"
	"time"
)

// The commands of a data node that is under a group, or may be.
const (
	// OrderCommand takes an [Order] and answers with a [Report], both in JSON.
	OrderCommand = "SENTINEL.ORDER"
	// ReleaseCommand frees a node from its group.
	ReleaseCommand = "SENTINEL.RELEASE"
)

// An Instant is a reading of one process's monotonic clock.
type Instant = time.Duration

// A Peer is one run of a data node.
type Peer struct {
	Node string // lasts as long as its folder
	Boot string // lasts as long as its process
}

// A Member is a peer and where to find it.
type Member struct {
	Peer
	Addr string
}

// A Voter is a controller's place in a group. Its ID lasts as long as its log.
type Voter struct {
	ID   uint64
	Name string
	Addr string
}

// A View is all that a group has decided. Its slices are never changed in place.
type View struct {
	Group   string
	Version uint64 // rises with every change
	Epoch   uint64 // rises with every appointment
	Primary Member
	InSync  []Member // the primary is one
	Nodes   []string // the addresses of all known nodes
	Voters  []Voter

	Quorum  int           // how many controllers must find the primary down
	Timeout time.Duration // the silence that counts as failure

	// Lease is the longest timeout under which a primary may still be answering reads.
	Lease time.Duration
	// Wait is how long the primary must let pass after it last heard from another.
	Wait time.Duration
	// Handover tells the primary to stop serving, so that a replica can draw level and succeed it.
	Handover bool
	// Successor is the address of the replica that the handover is for, or "" for the best.
	Successor string `json:",omitzero"`
	// Managed says that a cluster chooses the nodes and the voters, and that a node's name stands for its address.
	Managed bool `json:",omitzero"`
}

// Check returns why a view that came from outside cannot be one, or nil. The empty view is sound.
func (v *View) Check() error {
	if v.Group == "" {
		return nil
	}
	_, port, _ := net.SplitHostPort(v.Primary.Addr)
	_, err := strconv.ParseUint(port, 10, 16)
	if err != nil && !v.Managed || v.Epoch == 0 || v.Timeout <= 0 || !v.IsInSync(v.Primary.Peer) || !slices.Contains(v.Nodes, v.Primary.Addr) {
		return errors.New("the view is malformed")
	}
	return nil
}

// IsInSync reports whether a peer holds every acknowledged write.
func (v *View) IsInSync(p Peer) bool { return includes(v.InSync, p) }

// HasVoter reports whether a controller is one of the voters.
func (v *View) HasVoter(id uint64) bool {
	return slices.ContainsFunc(v.Voters, func(voter Voter) bool { return voter.ID == id })
}

// SetTimeout changes the timeout. A shorter one shortens the lease only once the primary has seen it.
func (v *View) SetTimeout(timeout time.Duration) { v.Timeout, v.Lease = timeout, max(v.Lease, timeout) }

// Appoint starts an epoch, whose primary must wait out the last one's lease.
// The set stays as it is, so that only a primary that has taken office can shrink it.
func (v *View) Appoint(heir Member) {
	others := slices.DeleteFunc(slices.Clone(v.InSync), func(m Member) bool { return m.Addr == heir.Addr })
	v.Epoch, v.Primary, v.InSync = v.Epoch+1, heir, slices.Concat(others, []Member{heir})
	v.Wait, v.Handover, v.Successor = v.Lease, false, ""
}

// admits reports whether the node at an address may enter the in-sync set.
func (v *View) admits(addr string) bool { return !v.Managed || slices.Contains(v.Nodes, addr) }

func includes(members []Member, p Peer) bool {
	return slices.ContainsFunc(members, func(m Member) bool { return m.Peer == p })
}

// An Order is what a controller tells a node, which answers with a [Report].
type Order struct {
	From Voter
	View View // committed, or empty if the controller knows none
	// Found says that View is not committed: it starts a group, if its primary is the node and has none.
	Found bool
}

// Facts are what a node's server knows of it.
type Facts struct {
	Offset    int64    `json:",omitzero"` // how much of the journal it holds, or 0 if that is not known
	Logged    bool     `json:",omitzero"` // whether it started with data from an append-only file
	Lapsed    bool     `json:",omitzero"` // whether that file may lack changes, since it was not being written
	Rebooted  bool     `json:",omitzero"` // whether it may lack its end, since the system may have gone down
	Priority  int      `json:",omitzero"` // the lowest is promoted first, and 0 never
	Hidden    bool     `json:",omitzero"` // whether clients are not to be told of it
	Following string   `json:",omitzero"` // the address of the node that it replicates, if any
	Linked    bool     `json:",omitzero"` // whether that link is up
	Replicas  []string `json:",omitzero"` // the addresses of those that replicate it
}

// A Report is a node's answer to an order.
type Report struct {
	Peer
	Facts
	View View
	// Wish is the in-sync set that a primary asks for in the next view, or nil.
	Wish []Member
	// Settled says that a primary has waited out its predecessor.
	Settled bool
	// Callers are the controllers that a node without a group has heard from lately.
	Callers []Voter
}
