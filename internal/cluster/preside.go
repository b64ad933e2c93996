package cluster

import (
	"context"
	"fmt"
	"time"

	"github.com/sorrel-db/sorrel/internal/cluster/bus"
	"github.com/sorrel-db/sorrel/internal/cluster/council"
	"github.com/sorrel-db/sorrel/internal/cluster/route"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/failover"
)

// rolePatience is how long the answer to a request waits for the node to take the role that it has led to.
const rolePatience = time.Second

// A step is an event, which the council's goroutine runs. An error is the end of the node.
type step func(now failover.Instant) error

// A verdict is an outcome that has yet to be told.
type verdict struct {
	council.Outcome
	to chan<- council.Outcome
	at failover.Instant
}

// post queues a step, unless the council has stopped.
func (n *node) post(s step) {
	select {
	case n.steps <- s:
	case <-n.done:
	}
}

// preside runs the council until the context is done.
func (n *node) preside(ctx context.Context) (err error) {
	ticker := time.NewTicker(council.TickInterval)
	defer ticker.Stop()
	for cfg := n.server.Config.Current(); err == nil; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			n.council.Tick(n.now())
			n.consultAgent()
		case <-n.nudges:
			n.consultAgent()
		case s := <-n.steps:
			// All that has gathered shares one write to the disk.
			err = s(n.now())
			for left := len(n.steps); left > 0 && err == nil; left-- {
				err = (<-n.steps)(n.now())
			}
		}
		if latest := n.server.Config.Current(); latest != cfg {
			cfg = latest
			n.reconfigure(cfg)
		}
		if err == nil {
			err = n.flush()
		}
	}
	return fmt.Errorf("the cluster's node: %w", err)
}

func (n *node) reconfigure(cfg *config.Config) {
	n.council.Configure(n.place.address(cfg), cfg.Cluster.NodeTimeout())
	if settings, err := linkSettings(cfg); err != nil {
		n.log.Warn("The cluster bus keeps its old settings", "error", err)
	} else {
		n.links.Store(settings)
	}
}

// RoleChanged implements [agent.Cluster].
func (n *node) RoleChanged() {
	select {
	case n.nudges <- struct{}{}:
	default:
	}
}

// consultAgent has the agent obey the newest view, and report. One that cannot is as good as silent.
func (n *node) consultAgent() {
	if n.server.Conditions.Has(command.IsLoading) {
		return
	}
	order := n.council.Order()
	if report, err := n.server.Failover.Obey(order); err == nil {
		n.obeyed = report.View.Group == order.View.Group && report.View.Epoch == order.View.Epoch
		n.council.Report(n.now(), report)
	}
	n.router.Rouse()
}

// flush does all that the council has ready, in the order that keeps the node's word.
func (n *node) flush() error {
	for again := true; again; {
		out, err := n.council.Flush(n.now())
		if err == nil && out.Store != nil {
			began := n.now()
			err = n.file.Put(bucket, councilKey, out.Store)
			n.council.Stored(n.now(), n.now()-began)
		}
		if err != nil {
			return err
		}
		again = n.publish()
		n.bus.SetIdentity(n.identity())
		for _, e := range out.Send {
			n.send(e)
		}
		for _, notice := range out.Notices {
			n.log.Info(notice)
		}
		for _, outcome := range out.Outcomes {
			if to := n.waiting[outcome.Ticket]; to != nil {
				delete(n.waiting, outcome.Ticket)
				n.decided = append(n.decided, verdict{outcome, to, n.now()})
			}
		}
		if again {
			n.consultAgent()
		}
	}
	for len(n.decided) > 0 && (n.obeyed || n.now()-n.decided[0].at > rolePatience) {
		n.decided[0].to <- n.decided[0].Outcome
		n.decided = n.decided[1:]
	}
	return nil
}

// publish routes clients by the council's state, and reports whether that is new.
func (n *node) publish() (isNew bool) {
	now := n.now()
	next := &outlook{n.council.State(), n.council.Name(), n.council.Health(now)}
	n.outlook.Store(next)
	if isNew = next.state != n.router.Table().State; isNew {
		n.server.Failover.Expect(next.self, n.council.Order().View)
	}
	n.router.Update(route.Picture{State: next.state, Self: next.self, Isolated: next.Forgotten || now >= next.InTouchUntil})
	return isNew
}

func (n *node) identity() bus.Identity {
	group, secret := n.council.Group()
	return bus.Identity{Name: n.council.Name(), Group: group, Secret: secret}
}

func (n *node) send(e council.Envelope) {
	if to := peerAt(e.Name, e.To); e.Guest {
		n.bus.Visit(to, e.Message.Encode())
	} else {
		n.bus.Send(to, e.Message.Encode())
	}
}
