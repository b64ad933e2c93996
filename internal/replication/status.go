package replication

import (
	"time"

	"github.com/sorrel-db/sorrel/internal/config"
)

// A Status is a node at one instant.
type Status struct {
	ID, ParentID string // the second is "" if there is none
	Offset       int64
	ForkedAt     int64
	// BacklogFrom is the first offset that can be resumed from, if HasBacklog.
	BacklogFrom int64
	HasBacklog  bool

	Primary config.Endpoint
	Link    LinkStatus

	Replicas     []ReplicaStatus
	GoodReplicas int // as min-replicas-max-lag has it
	FailingOver  bool
}

// A LinkStatus describes a replica's link.
type LinkStatus struct {
	State     LinkState
	Failure   string    // why it last ended, until it is up again
	DownSince time.Time // zero if it has never been up
	HeardAt   time.Time
	Loaded    int64 // bytes of the snapshot

	current *link
}

// A ReplicaStatus describes one of a node's replicas.
type ReplicaStatus struct {
	config.Endpoint
	BootID string // "" unless it is Sorrel
	Stage  Stage
	Offset int64 // that it has acknowledged
	Lag    time.Duration
}

// Status may be called at any time.
func (n *Node) Status() Status {
	n.mu.Lock()
	defer n.mu.Unlock()
	s := Status{
		ID: n.history.id, ParentID: n.history.parent, Offset: n.offset(), ForkedAt: n.history.forkedAt,
		Primary: n.primary, Link: n.link, GoodReplicas: n.goodReplicas(), FailingOver: n.failover != nil,
	}
	if s.HasBacklog = n.backlog != nil; s.HasBacklog {
		s.BacklogFrom = n.backlog.first()
	}
	if l := n.link.current; l != nil {
		s.Link.HeardAt, s.Link.Loaded = time.Unix(0, l.heardAt.Load()), l.loaded.Load()
	}
	for _, r := range n.replicas {
		s.Replicas = append(s.Replicas, ReplicaStatus{r.endpoint(), r.BootID, r.stage, r.acked, r.lag()})
	}
	return s
}
