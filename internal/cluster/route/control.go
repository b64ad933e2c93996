// Package route decides what a cluster's node does with a request for a slot, and gives slots away safely.
//
// All that a request needs is in one immutable [Table]. A command reads it after it has taken its keys, and
// whoever must know that no command goes by an older table waits for the slot's keys to be idle. So the
// check is atomic with the command, and in the common case costs a load and a bit test.
//
// While a slot moves key by key, a key belongs to the source for as long as the source has it. A copy at the
// target would come to life if the source's were deleted, so a source that cannot rule one out takes no write
// to the slot until it has recalled them: see [Router.Doubt].
//
// The package knows nothing of Raft or of the bus, which it reaches through a [Control].
package route

import (
	"context"
	"net"
	"time"

	"github.com/sorrel-db/sorrel/internal/cluster/topology"
)

// A Picture is what a node knows of its cluster.
type Picture struct {
	State *topology.State
	Self  string // the node's name, which the state may lack if it has been forgotten
	// Isolated says that it has heard no leader for the node timeout, or none since it started.
	Isolated bool
}

// A Control is the part of a node that talks to the others. It is safe for concurrent use.
// A method that takes a context may wait, and returns only once [Router.Update] has been given its outcome.
type Control interface {
	// Propose asks for a change, and reports whether that altered anything. A nil change only catches up
	// with all that has been decided. After an error other than a [topology.Refusal], the change may yet be made.
	Propose(ctx context.Context, change topology.Change) (changed bool, err error)
	// Meet starts to get in touch with the node at an address, of which the IP, Port and BusPort are set.
	Meet(ctx context.Context, other topology.Address) error
	// Reset makes the node a cluster of one, without slots. A hard reset gives it a new name.
	Reset(ctx context.Context, hard bool) error
	// Save makes sure that the node's state is on disk.
	Save() error

	// InOffice reports whether the node is acting as its shard's primary in an epoch of the view, with its data loaded.
	InOffice(epoch uint64) bool
	// Dial opens a stream whose other end is given to a node's [Router.ServePeer].
	Dial(ctx context.Context, node string) (net.Conn, error)

	// Observe returns what this node has seen of another.
	Observe(node string) Observation
	Links() []Link
	Traffic() Traffic
}

// An Observation is one node's knowledge of another.
type Observation struct {
	Heard     time.Time // zero if never
	Connected bool
	Suspected bool  // it has been silent for the node timeout
	Leads     bool  // it is taken for the Raft leader
	Accusers  int   // the other nodes that are known to find it silent
	Offset    int64 // of its replication
}

// A Link is a connection of the bus.
type Link struct {
	Node    string
	Inbound bool
	Created time.Time
	Queued  int // bytes that wait to be sent
}

// Traffic counts the messages on the bus.
type Traffic struct {
	Sent, Received int64
	Overflows      int64 // of cluster-link-sendbuf-limit
}
