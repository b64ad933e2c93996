package clustercmd

import (
	"fmt"
	"maps"
	"slices"

	"github.com/sorrel-db/sorrel/internal/cluster/route"
	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/slot"
)

// entryCost is about that of describing a node or a range of slots, in the units of Spend.
const entryCost = 512

var nodes = command.Spec{
	Name: "NODES", Arity: command.Exactly(2), Flags: reads, Tips: varies,
	Doc: command.Doc{Summary: "Describes each node on a line: its address, role, health and slots.", Complexity: perNode},
	Run: runNodes,
}

func runNodes(c *command.Call) error {
	t := c.Server.Cluster.Table()
	var text []byte
	for _, n := range t.State.Nodes {
		text = append(appendNode(text, c, t, n), '\n')
	}
	c.Out.Verbatim(text)
	return nil
}

var replicas = command.Spec{
	Name: "REPLICAS", Arity: command.Exactly(3), Flags: reads | command.Admin, Tips: varies,
	Doc: command.Doc{
		Summary: "Gives the lines of CLUSTER NODES for a primary's replicas.",
		Syntax:  "node-id", Complexity: "O(N) for N replicas", Since: "5.0.0",
	},
	Run: runReplicas,
}

func runReplicas(c *command.Call) error {
	t, name := c.Server.Cluster.Table(), string(c.Args[2])
	sh := t.State.ShardOf(name)
	if sh == nil {
		return errUnknownNode(name)
	}
	if sh.Primary() != name {
		return resp.Error("ERR The specified node is not a master")
	}
	others := membersOf(t, sh)[1:]
	c.Out.Array(len(others))
	for _, n := range others {
		c.Out.Bulk(appendNode(nil, c, t, n))
	}
	return nil
}

// membersOf returns a shard's primary, and then its replicas.
func membersOf(t *route.Table, sh *topology.Shard) []*topology.Node {
	members := []*topology.Node{t.State.Node(sh.Primary())}
	for _, name := range sh.Nodes() {
		if name != sh.Primary() {
			members = append(members, t.State.Node(name))
		}
	}
	return members
}

func appendNode(line []byte, c *command.Call, t *route.Table, n *topology.Node) []byte {
	sh, seen := t.State.Shard(n.Shard), c.Server.Cluster.Observe(n.Name)
	c.Tx.Spend(entryCost * (1 + len(sh.Slots.Ranges())))
	line = fmt.Appendf(line, "%s %s:%d@%d", n.Name, n.IP, route.Port(n, c.Client.Routing.TLS), n.BusPort)
	if n.Hostname != "" {
		line = fmt.Appendf(line, ",%s", n.Hostname)
	}

	flags, primary, heard, link := "master", "-", int64(0), "connected"
	if sh.Primary() != n.Name {
		flags, primary = "slave", sh.Primary()
	}
	switch {
	case n.Name == t.Self:
		flags = "myself," + flags
	case n.Failed:
		flags += ",fail"
	case seen.Suspected:
		flags += ",fail?"
	}
	if n.Name != t.Self && !seen.Heard.IsZero() {
		heard = seen.Heard.UnixMilli()
	}
	if n.Name != t.Self && !seen.Connected {
		link = "disconnected"
	}
	line = fmt.Appendf(line, " %s %s 0 %d %d %s", flags, primary, heard, sh.ConfigEpoch, link)

	if sh.Primary() == n.Name && !sh.Slots.Empty() {
		line = fmt.Appendf(line, " %v", sh.Slots)
	}
	if n.Name == t.Self && t.IsPrimary { // tools expect these from the node itself alone
		line = appendOpen(appendOpen(line, t, "->-", sh.Migrating), t, "-<-", sh.Importing)
	}
	return line
}

func appendOpen(line []byte, t *route.Table, arrow string, open map[slot.Slot]string) []byte {
	for _, s := range slices.Sorted(maps.Keys(open)) {
		line = fmt.Appendf(line, " [%d%s%s]", s, arrow, t.State.Shard(open[s]).Primary())
	}
	return line
}
