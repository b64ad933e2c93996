package cluster

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/sorrel-db/sorrel/internal/cluster/route"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/replication"
)

var (
	errIsolated = errors.New("the node is out of touch with its cluster")
	errNoOffice = errors.New("the node is a primary that may not serve yet, or any more")
	errUnsynced = errors.New("the node is a replica that is not in sync")
)

// Ready implements [server.ClusterNode]. It asks nothing of the other shards, and is
// content with a node that has no slots, which must be reachable if it is ever to be given some.
func (n *node) Ready() error {
	switch t := n.router.Table(); {
	case t.Isolated || t.Shard.ID() == "":
		return errIsolated
	case t.IsPrimary && !n.server.Failover.MayServe():
		return errNoOffice
	case !t.IsPrimary && (!t.Shard.IsInSync(t.Self) || n.server.Replication.Status().Link.State != replication.Connected):
		return errUnsynced
	}
	return nil
}

// Locate implements [agent.Cluster].
func (n *node) Locate(name string) (at config.Endpoint, known bool) {
	if other := n.outlook.Load().state.Node(name); other != nil {
		at = config.Endpoint{Host: cmp.Or(other.IP, other.Hostname), Port: route.Port(other, n.server.Config.Current().Replication.TLS)}
	}
	return at, at.Host != "" && at.Port != 0
}

// InOffice implements [route.Control].
func (n *node) InOffice(epoch uint64) bool { return n.server.Failover.InOffice(epoch) }

// Observe implements [route.Control]. Most pairs of nodes never talk, so the voters' word stands in for a link.
func (n *node) Observe(name string) (seen route.Observation) {
	o := n.outlook.Load()
	if at, ever := n.heard.Load(name); ever {
		seen.Heard = at.(time.Time)
	}
	other := o.state.Node(name)
	seen.Suspected = slices.Contains(o.Suspects, name)
	if other != nil {
		seen.Accusers = o.Accusers(other)
	}
	seen.Leads = name == o.Leader
	seen.Connected = other != nil && !other.Failed && !seen.Suspected
	if own := o.state.ShardOf(o.self); name == o.self || own.IsInSync(name) && own.IsInSync(o.self) {
		seen.Offset = n.server.Replication.Status().Offset
	}
	return seen
}

// Links implements [route.Control].
func (n *node) Links() (all []route.Link) {
	for _, l := range n.bus.Links() {
		all = append(all, route.Link{Node: l.Name, Inbound: !l.Outbound, Created: l.Created, Queued: int(l.Queued)})
	}
	return all
}

// Traffic implements [route.Control].
func (n *node) Traffic() route.Traffic {
	c := &n.bus.Counts
	return route.Traffic{
		Sent:      c.ControlSent.Load() + c.MessagesSent.Load(),
		Received:  c.ControlReceived.Load() + c.MessagesReceived.Load(),
		Overflows: c.MessagesDropped.Load(),
	}
}
