package clustercmd

import (
	"cmp"
	"slices"

	"github.com/sorrel-db/sorrel/internal/cluster/route"
	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/slot"
)

const perRange = "O(N) for N nodes and ranges of slots"

var slots = command.Spec{
	Name: "SLOTS", Arity: command.Exactly(2), Flags: reads, Tips: varies,
	Doc: command.Doc{Summary: "Lists each range of slots with its primary, and the replicas that are in sync.", Complexity: perRange},
	Run: runSlots,
}

func runSlots(c *command.Call) error {
	type served struct {
		slot.Range
		by []*topology.Node
	}
	t := c.Server.Cluster.Table()
	var all []served
	for _, sh := range t.State.Shards {
		by := slices.DeleteFunc(membersOf(t, sh), func(n *topology.Node) bool {
			return n.Name != sh.Primary() && (n.Failed || !sh.IsInSync(n.Name))
		})
		c.Tx.Spend(entryCost * len(by) * len(sh.Slots.Ranges()))
		for _, r := range sh.Slots.Ranges() {
			all = append(all, served{r, by})
		}
	}
	slices.SortFunc(all, func(a, b served) int { return cmp.Compare(a.First, b.First) })
	c.Out.Array(len(all))
	for _, r := range all {
		c.Out.Array(2 + len(r.by))
		c.Out.Int(int64(r.First))
		c.Out.Int(int64(r.Last))
		for _, n := range r.by {
			writeServer(c, t, n)
		}
	}
	return nil
}

// writeServer gives a node's endpoint, and then whichever of its names that is not.
func writeServer(c *command.Call, t *route.Table, n *topology.Node) {
	out, preferred := c.Out, t.EndpointType()
	out.Array(4)
	if preferred == config.EndpointUnknown {
		out.Null()
	} else {
		out.BulkString(t.Endpoint(n))
	}
	out.Int(int64(route.Port(n, c.Client.Routing.TLS)))
	out.BulkString(n.Name)
	var names []string
	if preferred != config.EndpointIP {
		names = append(names, "ip", n.IP)
	}
	if preferred != config.EndpointHostname && n.Hostname != "" {
		names = append(names, "hostname", n.Hostname)
	}
	out.Map(len(names) / 2)
	for _, word := range names {
		out.BulkString(word)
	}
}

var shards = command.Spec{
	Name: "SHARDS", Arity: command.Exactly(2), Flags: reads, Tips: varies,
	Doc: command.Doc{Summary: "Lists each shard with its slots and all its nodes.", Complexity: perRange, Since: "7.0.0"},
	Run: runShards,
}

func runShards(c *command.Call) error {
	t, out := c.Server.Cluster.Table(), c.Out
	out.Array(len(t.State.Shards))
	for _, sh := range t.State.Shards {
		c.Tx.Spend(entryCost * (len(sh.Nodes()) + len(sh.Slots.Ranges())))
		out.Map(2)
		out.BulkString("slots")
		out.Array(2 * len(sh.Slots.Ranges()))
		for _, r := range sh.Slots.Ranges() {
			out.Int(int64(r.First))
			out.Int(int64(r.Last))
		}
		out.BulkString("nodes")
		out.Array(len(sh.Nodes()))
		for _, n := range membersOf(t, sh) {
			writeMember(c, t, sh, n)
		}
	}
	return nil
}

func writeMember(c *command.Call, t *route.Table, sh *topology.Shard, n *topology.Node) {
	role, health := "replica", "online"
	if n.Name == sh.Primary() {
		role = "master"
	} else if !sh.IsInSync(n.Name) {
		health = "loading"
	}
	if n.Failed {
		health = "fail"
	}
	out := c.Out
	out.Map(6 + min(n.Port, 1) + min(n.TLSPort, 1) + min(len(n.Hostname), 1))
	out.TextField("id", n.Name)
	if n.Port != 0 {
		out.IntField("port", int64(n.Port))
	}
	if n.TLSPort != 0 {
		out.IntField("tls-port", int64(n.TLSPort))
	}
	out.TextField("ip", n.IP)
	out.TextField("endpoint", t.Endpoint(n))
	if n.Hostname != "" {
		out.TextField("hostname", n.Hostname)
	}
	out.TextField("role", role)
	out.IntField("replication-offset", c.Server.Cluster.Observe(n.Name).Offset)
	out.TextField("health", health)
}
