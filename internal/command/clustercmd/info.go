package clustercmd

import (
	"fmt"

	"github.com/sorrel-db/sorrel/internal/cluster/route"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const perNode = "O(N) for N nodes"

var info = command.Spec{
	Name: "INFO", Arity: command.Exactly(2), Flags: reads, Tips: varies,
	Doc: command.Doc{Summary: "Sums up the cluster's health, as this node sees it.", Complexity: perNode},
	Run: runInfo,
}

func runInfo(c *command.Call) error {
	router := c.Server.Cluster
	t, traffic := router.Table(), router.Traffic()
	var ok, suspected, failed, size int
	for _, sh := range t.State.Shards {
		n := sh.Slots.Len()
		switch size += min(n, 1); {
		case t.State.Node(sh.Primary()).Failed:
			failed += n
		case router.Observe(sh.Primary()).Suspected:
			suspected += n
		default:
			ok += n
		}
	}
	var text []byte
	field := func(name string, value any) { text = fmt.Appendf(text, "%s:%v\r\n", name, value) }
	if t.Down {
		field("cluster_state", "fail")
	} else {
		field("cluster_state", "ok")
	}
	field("cluster_slots_assigned", ok+suspected+failed)
	field("cluster_slots_ok", ok)
	field("cluster_slots_pfail", suspected)
	field("cluster_slots_fail", failed)
	field("cluster_known_nodes", len(t.State.Nodes))
	field("cluster_size", size)
	field("cluster_current_epoch", t.State.CurrentEpoch)
	field("cluster_my_epoch", t.Shard.ConfigEpoch)
	field("cluster_stats_messages_sent", traffic.Sent)
	field("cluster_stats_messages_received", traffic.Received)
	field("total_cluster_links_buffer_limit_exceeded", traffic.Overflows)
	field("cluster_slot_migration_active_tasks", activeMoves(c))
	field("cluster_slot_migration_hidden_keys", c.Server.Keyspace.Summarize(0).Hidden)
	voters := 0
	for _, n := range t.State.Nodes {
		if n.Voter {
			voters++
		}
	}
	field("cluster_voters", voters)
	field("cluster_leader", leaderOf(router, t))
	c.Out.Verbatim(text)
	return nil
}

// leaderOf returns the name of the Raft leader, or nothing while the node knows of none.
func leaderOf(router *route.Router, t *route.Table) string {
	for _, n := range t.State.Nodes {
		if n.Voter && router.Observe(n.Name).Leads {
			return n.Name
		}
	}
	return ""
}

var myID = command.Spec{
	Name: "MYID", Arity: command.Exactly(2), Flags: reads,
	Doc: command.Doc{Summary: "Gives this node's name."},
	Run: func(c *command.Call) error {
		c.Out.BulkString(c.Server.Cluster.Table().Self)
		return nil
	},
}

var myShardID = command.Spec{
	Name: "MYSHARDID", Arity: command.Exactly(2), Flags: reads, Tips: varies,
	Doc: command.Doc{Summary: "Gives the name of this node's shard.", Since: "7.2.0"},
	Run: func(c *command.Call) error {
		c.Out.BulkString(c.Server.Cluster.Table().Shard.ID())
		return nil
	},
}

var countFailureReports = command.Spec{
	Name: "COUNT-FAILURE-REPORTS", Arity: command.Exactly(3), Flags: reads | command.Admin, Tips: varies,
	Doc: command.Doc{Summary: "Counts the other nodes that are known to have lost touch with one.", Syntax: "node-id"},
	Run: func(c *command.Call) error {
		name := string(c.Args[2])
		if c.Server.Cluster.Table().State.Node(name) == nil {
			return errUnknownNode(name)
		}
		c.Out.Int(int64(c.Server.Cluster.Observe(name).Accusers))
		return nil
	},
}

var links = command.Spec{
	Name: "LINKS", Arity: command.Exactly(2), Flags: reads, Tips: varies,
	Doc: command.Doc{Summary: "Lists this node's connections to the others.", Complexity: perNode, Since: "7.0.0"},
	Run: runLinks,
}

func runLinks(c *command.Call) error {
	all, out := c.Server.Cluster.Links(), c.Out
	out.Array(len(all))
	for _, l := range all {
		direction, events := "to", "r"
		if l.Inbound {
			direction = "from"
		}
		if l.Queued > 0 {
			events = "rw"
		}
		out.Map(6)
		out.TextField("direction", direction)
		out.TextField("node", l.Node)
		out.IntField("create-time", l.Created.UnixMilli())
		out.TextField("events", events)
		out.IntField("send-buffer-allocated", int64(l.Queued))
		out.IntField("send-buffer-used", int64(l.Queued))
	}
	return nil
}

func errUnknownNode(name string) error { return resp.Errorf("ERR Unknown node %.128s", name) }
