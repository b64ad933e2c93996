package replication

import (
	"context"
	"slices"
	"time"

	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	errNotPrimary     = resp.Error("ERR FAILOVER is not valid when server is a replica.")
	errNoReplicas     = resp.Error("ERR FAILOVER requires connected replicas.")
	errForceNeeds     = resp.Error("ERR FAILOVER with force option requires both a timeout and target HOST and IP.")
	errNotReplica     = resp.Error("ERR FAILOVER target HOST and PORT is not a replica.")
	errNotOnline      = resp.Error("ERR FAILOVER target replica is not online.")
	errInProgress     = resp.Error("ERR FAILOVER already in progress.")
	errNoFailover     = resp.Error("ERR No failover in progress.")
	errAlreadyPrimary = resp.Error("ERR PSYNC FAILOVER can't be sent to a master.")
	errAnotherHistory = resp.Error("ERR PSYNC FAILOVER replid must match my replid.")
)

// A Handover is what FAILOVER asks for.
type Handover struct {
	To      config.Endpoint // or none, for the first replica that has caught up
	Timeout time.Duration   // 0 is for ever
	Force   bool            // when the time is up
}

// A failover holds writes back until a replica has all of them, and then has that take over with its PSYNC.
type failover struct {
	cancel  context.CancelFunc
	release func()
}

func (r *Replica) endpoint() config.Endpoint { return config.Endpoint{Host: r.Host, Port: r.Port} }

// Failover starts to swap roles with a replica.
func (n *Node) Failover(h Handover) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	target := slices.IndexFunc(n.replicas, func(r *Replica) bool { return r.endpoint().Is(h.To) })
	switch {
	case n.isManaged():
		return errManaged
	case n.failover != nil:
		return errInProgress
	case n.primary.IsSet():
		return errNotPrimary
	case len(n.replicas) == 0:
		return errNoReplicas
	case h.Force && (h.Timeout == 0 || !h.To.IsSet()):
		return errForceNeeds
	case h.To.IsSet() && target < 0:
		return errNotReplica
	case h.To.IsSet() && n.replicas[target].stage != Online:
		return errNotOnline
	}
	ctx, cancel := context.WithCancel(n.ctx)
	f := &failover{cancel, n.Host.HoldWrites()}
	n.failover = f
	n.spawn(func() { n.handOver(ctx, f, h) })
	return nil
}

func (n *Node) handOver(ctx context.Context, f *failover, h Handover) {
	if h.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, h.Timeout)
		defer cancel()
	}
	successor := func() int {
		return slices.IndexFunc(n.replicas, func(r *Replica) bool { return r.holds(n.offset()) && (!h.To.IsSet() || r.endpoint().Is(h.To)) })
	}
	if n.Host.Settle(ctx) == nil {
		n.awaitReplicas(ctx, func() bool { return successor() >= 0 })
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	switch at := successor(); {
	case n.failover != f:
	case at >= 0 && ctx.Err() == nil:
		n.follow(n.replicas[at].endpoint())
	case h.Force:
		n.follow(h.To)
	default:
		n.abortFailover("no replica caught up in time")
	}
}

// awaitReplicas asks for acknowledgements, and waits until a test passes under mu or the context ends.
func (n *Node) awaitReplicas(ctx context.Context, test func() bool) {
	ctx, end := context.WithCancel(ctx)
	defer end()
	n.Journal.Aside([]byte(getAck))
	n.Journal.Relay()
	defer n.waiters.When(func() bool {
		n.mu.Lock()
		defer n.mu.Unlock()
		return test()
	}, end)()
	<-ctx.Done()
}

// AbortFailover makes the node a primary again, if it is in the middle of one.
func (n *Node) AbortFailover() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.failover == nil {
		return errNoFailover
	}
	n.abortFailover("a client aborted it")
	return nil
}

// abortFailover lets the writes that were held back go on only once they would be taken.
func (n *Node) abortFailover(cause string) {
	n.Log.Warn("The failover has been called off", "cause", cause)
	if f := n.failover; n.primary.IsSet() {
		release, promoted := f.release, n.promote()
		f.release = func() {}
		n.spawn(func() {
			<-promoted
			release()
		})
	}
	n.endFailover()
}

func (n *Node) endFailover() {
	if f := n.failover; f != nil {
		n.failover = nil
		f.cancel()
		f.release()
	}
}

// Succeed is Promote at the word of the node's own primary, which names their history.
func (n *Node) Succeed(id string) (<-chan struct{}, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch {
	case n.isManaged():
		return nil, errManaged
	case !n.primary.IsSet():
		return nil, errAlreadyPrimary
	case id != n.history.id:
		return nil, errAnotherHistory
	}
	return n.promote(), nil
}
