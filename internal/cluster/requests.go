package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/sorrel-db/sorrel/internal/cluster/council"
	"github.com/sorrel-db/sorrel/internal/cluster/route"
	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/failover"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	// meetPatience is how long MEET waits for the join, so that a script's next MEET finds one group.
	meetPatience = time.Second
	// retirePatience is how long a shutdown waits for a replica to take over.
	retirePatience = 3 * time.Second
	resignPatience = 4 * council.TickInterval

	errStopped = resp.Error("CLUSTERDOWN The node is shutting down")
)

// ask runs a request in the council's goroutine, and waits for its outcome.
func (n *node) ask(ctx context.Context, request func(now failover.Instant) council.Ticket) council.Outcome {
	answer := make(chan council.Outcome, 1)
	n.post(func(now failover.Instant) error {
		n.waiting[request(now)] = answer
		return nil
	})
	select {
	case outcome := <-answer:
		return outcome
	case <-ctx.Done():
		return council.Outcome{Err: council.ErrUncertain}
	case <-n.done:
		return council.Outcome{Err: errStopped}
	}
}

// worded gives the council's errors the codes that clients act on.
func worded(err error) error {
	_, refused := errors.AsType[topology.Refusal](err)
	switch {
	case err == nil, refused, errors.Is(err, errStopped):
		return err
	case errors.Is(err, council.ErrNoQuorum), errors.Is(err, council.ErrUncertain):
		return resp.Errorf("CLUSTERDOWN %v", err)
	}
	return resp.Errorf("ERR %v", err)
}

// Propose implements [route.Control].
func (n *node) Propose(ctx context.Context, change topology.Change) (changed bool, err error) {
	var patience time.Duration
	if deadline, bounded := ctx.Deadline(); bounded { // the council is to give up first, since it knows more of why
		patience = max(time.Until(deadline)-2*council.TickInterval, time.Millisecond)
	}
	outcome := n.ask(ctx, func(now failover.Instant) council.Ticket { return n.council.Submit(now, change, patience) })
	return outcome.Changed, worded(outcome.Err)
}

// Meet implements [route.Control]. As in Redis, it is no error that the other node has yet to answer.
func (n *node) Meet(ctx context.Context, other topology.Address) error {
	outcome := n.ask(ctx, func(now failover.Instant) council.Ticket {
		return n.council.Meet(now, other.IP, other.BusPort, meetPatience)
	})
	if errors.Is(outcome.Err, council.ErrUnanswered) {
		return nil
	}
	return worded(outcome.Err)
}

// Reset implements [route.Control].
func (n *node) Reset(ctx context.Context, hard bool) error {
	refusal := make(chan error, 1)
	outcome := n.ask(ctx, func(now failover.Instant) council.Ticket {
		refusal <- n.council.Reset(now, hard)
		n.heard.Clear()
		return n.council.Submit(now, nil, time.Second) // its outcome follows the new state
	})
	select {
	case err := <-refusal:
		if err != nil {
			return worded(err)
		}
	default:
	}
	return worded(outcome.Err)
}

// Retire implements [server.ClusterNode]. It spares a primary's clients the node timeout, and the voters an election.
func (n *node) Retire() {
	ctx, cancel := context.WithTimeout(n.server.Stopping, retirePatience)
	defer cancel()
	n.handOver(ctx)
	if o := n.outlook.Load(); o.Leader == o.self && len(o.state.Nodes) > 1 {
		n.ask(ctx, func(now failover.Instant) council.Ticket {
			n.council.Resign(now)
			return n.council.Submit(now, nil, resignPatience) // it gives the message time to leave
		})
	}
}

func (n *node) handOver(ctx context.Context) {
	for ctx.Err() == nil {
		t := n.router.Table()
		view := t.Shard.View
		if t.Isolated || !t.IsPrimary || len(view.InSync) < 2 || !n.InOffice(view.Epoch) {
			return
		}
		view.Handover = true
		if _, err := n.Propose(ctx, topology.SetView{View: view}); errors.Is(err, topology.ErrOutdated) {
			continue
		} else if err == nil {
			n.log.Info("Handing the shard over to a replica before the shutdown")
			_, _ = n.router.Await(ctx, func(t *route.Table) bool { return !t.Shard.View.Handover }) // it goes either way
		}
		return
	}
}
