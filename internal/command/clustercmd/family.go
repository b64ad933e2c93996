// Package clustercmd has CLUSTER, and the commands that say how a cluster routes a client.
//
// A report is written from one table, so it is of one instant, and costs no traffic. A change goes to the
// whole cluster: the command leaves its loop and waits, for a bounded time, until this node has the outcome.
package clustercmd

import (
	"cmp"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// Clients tell a lone server from a cluster by the word "cluster" in this error.
const errNoCluster = resp.Error("ERR This instance has cluster support disabled")

const (
	reads   = command.Loading | command.Stale
	changes = command.Admin | command.Stale | command.NoAsyncLoading
	varies  = "nondeterministic_output"
)

// Families returns the commands.
func Families() []command.Family {
	container := command.Spec{
		Name:  "CLUSTER",
		Arity: command.AtLeast(2),
		Doc:   command.Doc{Summary: "Describes and changes a cluster.", Complexity: "That of the subcommand.", Since: "3.0.0"},
		Subcommands: inCluster(
			info, nodes, replicas, deprecated(renamed(replicas, "SLAVES", "3.0.0"), replicas), deprecated(slots, shards), shards,
			myID, myShardID, links, countFailureReports, keySlot, countKeysInSlot, getKeysInSlot, slotStats,
			addSlots, addSlotsRange, delSlots, delSlotsRange, flushSlots, setSlot,
			meet, forget, replicate, failover, reset, setConfigEpoch, bumpEpoch, saveConfig,
			moveSlots,
			refused("SYNCSLOTS", command.AtLeast(3), "arg [arg...]", varies),
			command.Help(reads),
		),
	}
	return []command.Family{
		{Group: "cluster", Specs: []command.Spec{container}},
		{Group: "server", Specs: []command.Spec{trimSlots}},
		{Group: "cluster", ACL: command.ACLConnection, Specs: inCluster(asking, readOnly, readWrite)},
	}
}

// inCluster makes commands refuse to run on a lone server, and fills in what most of them have in common.
func inCluster(specs ...command.Spec) []command.Spec {
	for i := range specs {
		spec, run := &specs[i], specs[i].Run
		spec.Doc.Since, spec.Doc.Complexity = cmp.Or(spec.Doc.Since, "3.0.0"), cmp.Or(spec.Doc.Complexity, "O(1)")
		spec.Run = func(c *command.Call) error {
			if c.Server.Cluster == nil {
				return errNoCluster
			}
			return run(c)
		}
	}
	return specs
}

func renamed(spec command.Spec, name, since string) command.Spec {
	spec.Name, spec.Doc.Since = name, since
	return spec
}

func deprecated(spec, by command.Spec) command.Spec {
	spec.Doc.DeprecatedSince, spec.Doc.ReplacedBy = by.Doc.Since, "CLUSTER "+by.Name
	return spec
}

// refused declares a subcommand that only Redis has, so that ACL rules can name it.
func refused(name string, arity command.Arity, syntax, tips string) command.Spec {
	return command.Spec{
		Name: name, Arity: arity, Flags: changes, Tips: tips,
		Doc: command.Doc{Summary: "Is refused: it is for Redis's own nodes.", Syntax: syntax, Since: "8.4.0"},
		Run: func(*command.Call) error { return resp.Errorf("ERR CLUSTER %s is not supported", name) },
	}
}

// errUsage is the refusal of a subcommand whose arity allows more than it does.
func errUsage(c *command.Call) error {
	return resp.Errorf("ERR unknown subcommand or wrong number of arguments for '%s'. Try CLUSTER HELP.", c.Args[1])
}

var asking = command.Spec{
	Name: "ASKING", Arity: command.Exactly(1), Flags: command.Fast,
	Doc: command.Doc{Summary: "Lets the next command, or transaction, use a slot that this node is importing."},
	Run: func(c *command.Call) error {
		if c.Origin == command.Direct {
			c.Client.Routing.Ask()
		}
		c.Out.OK()
		return nil
	},
}

var readOnly = command.Spec{
	Name: "READONLY", Arity: command.Exactly(1), Flags: reads | command.Fast,
	Doc: command.Doc{Summary: "Has a cluster's replica answer this client's reads, which may then be stale."},
	Run: readingReplica(true),
}

var readWrite = command.Spec{
	Name: "READWRITE", Arity: command.Exactly(1), Flags: reads | command.Fast,
	Doc: command.Doc{Summary: "Undoes READONLY."},
	Run: readingReplica(false),
}

func readingReplica(on bool) command.Handler {
	return func(c *command.Call) error {
		c.Client.Routing.ReadsReplica.Store(on)
		c.Out.OK()
		return nil
	}
}
