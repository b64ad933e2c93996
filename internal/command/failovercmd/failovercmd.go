// Package failovercmd has the commands by which Sorrel's sentinels, and their operator, manage a data node.
package failovercmd

import (
	"encoding/json"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/failover"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// Group is the commands' chapter.
const Group command.Group = "sentinel"

const (
	flags = command.Admin | command.NoScript | command.NoMulti | command.Stale
	// maxOrder is far more than a shard's view takes, and quick to parse.
	maxOrder = 64 << 10

	errInCluster = resp.Error("ERR a cluster's node is not managed by sentinels")
	errOrder     = resp.Error("ERR the order is malformed")
)

// Family returns the commands.
func Family() command.Family {
	return command.Family{Group: Group, Specs: []command.Spec{order, release}}
}

func outsideCluster(run command.Handler) command.Handler {
	return func(c *command.Call) error {
		if c.Server.Config.Current().Cluster.Enabled {
			return errInCluster
		}
		return run(c)
	}
}

var order = command.Spec{
	Name:  failover.OrderCommand,
	Arity: command.Exactly(2),
	Flags: flags | command.SkipMonitor,
	Doc: command.Doc{
		Summary: "Tells a node what its sentinels have decided, and gives its report. Only they send it.",
		Syntax:  "order", Complexity: "O(N) for N nodes and sentinels", Since: command.RecipesSince,
	},
	Run: outsideCluster(runOrder),
}

func runOrder(c *command.Call) error {
	var o failover.Order
	if len(c.Args[1]) > maxOrder || json.Unmarshal(c.Args[1], &o) != nil {
		return errOrder
	}
	report, err := c.Server.Failover.Obey(o)
	if err != nil {
		return err
	}
	text, _ := json.Marshal(report) // it has only strings and numbers
	c.Out.Bulk(text)
	return nil
}

var release = command.Spec{
	Name:  failover.ReleaseCommand,
	Arity: command.Exactly(1),
	Flags: flags,
	Doc: command.Doc{
		Summary:    "Frees a node from its group of sentinels, in the role that it has.",
		Complexity: "O(1)", Since: command.RecipesSince,
	},
	Run: outsideCluster(runRelease),
}

func runRelease(c *command.Call) error {
	var failure error
	agent := c.Server.Failover
	c.Block(command.Wait{
		Until: func(end func()) (cancel func()) {
			agent.Release(func(err error) { failure = err; end() })
			return func() {}
		},
		Answer: func(out *resp.Writer) error {
			if failure == nil {
				out.OK()
			}
			return failure
		},
	})
	return nil
}
