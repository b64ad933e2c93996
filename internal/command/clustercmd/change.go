package clustercmd

import (
	"context"
	"errors"
	"time"

	"github.com/sorrel-db/sorrel/internal/cluster/route"
	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// extraPatience is how much longer than the node timeout a command waits for the cluster, so that it outlasts a change of leader.
const extraPatience = 2 * time.Second

// An order is a command that changes the cluster, while it runs off its loop.
type order struct {
	*command.Call
	ctx    context.Context
	router *route.Router
	status string // the reply, unless there is an error
}

// ordering makes a handler of a function that changes the cluster.
func ordering(run func(*order) error) command.Handler {
	return func(c *command.Call) error {
		ctx, cancel := leaveForCluster(c)
		defer cancel()
		defer c.Recess()()
		o := order{c, ctx, c.Server.Cluster, "OK"}
		if err := run(&o); err != nil {
			return asReply(err)
		}
		c.Out.Status(o.status)
		return nil
	}
}

// leaveForCluster takes a command off its loop, and says how long it may wait for the cluster.
func leaveForCluster(c *command.Call) (context.Context, context.CancelFunc) {
	c.Tx.StepAside()
	return context.WithTimeout(c.Server.Stopping, c.Server.Config.Current().Cluster.NodeTimeout()+extraPatience)
}

func asReply(err error) error {
	if _, isReply := errors.AsType[resp.Error](err); isReply {
		return err
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return resp.Error("ERR The cluster has not decided in time. The change may yet be made.")
	}
	return resp.Errorf("ERR %v", err)
}

// catchUp returns a table with all that the cluster had decided when the command began.
func (o *order) catchUp() (*route.Table, error) {
	_, err := o.router.Propose(o.ctx, nil)
	return o.router.Table(), err
}

// replies are Redis's errors for the refusals that it has too.
type replies map[topology.Refusal]error

func (r replies) of(err error) error {
	if refusal, ok := errors.AsType[topology.Refusal](err); ok && r[refusal] != nil {
		return r[refusal]
	}
	return err
}

func (o *order) propose(change topology.Change, known replies) error {
	_, err := o.router.Propose(o.ctx, change)
	return known.of(err)
}

func (o *order) self() string { return o.router.Table().Self }

func (o *order) hasKeys() bool {
	s := o.Server.Keyspace.Summarize(0)
	return s.Keys+s.Hidden > 0
}
