package servercmd

import (
	"strings"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// Clients tell a lone server from a cluster by the word "cluster" in this error.
const errNoCluster = resp.Error("ERR This instance has cluster support disabled")

var cluster = command.Spec{
	Name:  "CLUSTER",
	Arity: command.AtLeast(2),
	Doc: command.Doc{
		Summary: "Answers that this server is not part of a cluster.",
		Syntax:  "subcommand [arg...]", Complexity: "O(1)", Since: "3.0.0",
	},
	Run: runCluster,
}

// clusterMode declares a command that would set a connection's mode. Clients such as redis-cli send them blindly, and expect this refusal.
func clusterMode(name string, flags command.Flags) command.Spec {
	return command.Spec{
		Name:  name,
		Arity: command.Exactly(1),
		Flags: flags | command.Fast,
		Doc:   command.Doc{Summary: cluster.Doc.Summary, Complexity: "O(1)", Since: "3.0.0"},
		Run:   func(*command.Call) error { return errNoCluster },
	}
}

// clusterRequests are Redis's subcommands. None works here, so COMMAND does not list them.
var clusterRequests = [...]struct {
	arity command.Arity
	names []string
}{
	{command.Exactly(2), []string{
		"BUMPEPOCH", "FLUSHSLOTS", "HELP", "INFO", "LINKS", "MYID", "MYSHARDID",
		"NODES", "SAVECONFIG", "SHARDS", "SLOTS",
	}},
	{command.Exactly(3), []string{
		"COUNT-FAILURE-REPORTS", "COUNTKEYSINSLOT", "FORGET", "KEYSLOT", "REPLICAS", "REPLICATE", "SET-CONFIG-EPOCH", "SLAVES",
	}},
	{command.Exactly(4), []string{"GETKEYSINSLOT"}},
	{command.AtLeast(2), []string{"FAILOVER", "RESET"}},
	{command.AtLeast(3), []string{"ADDSLOTS", "DELSLOTS", "SYNCSLOTS"}},
	{command.AtLeast(4), []string{"ADDSLOTSRANGE", "DELSLOTSRANGE", "MEET", "MIGRATION", "SETSLOT", "SLOT-STATS"}},
}

func runCluster(c *command.Call) error {
	for _, request := range clusterRequests {
		for _, name := range request.names {
			switch {
			case !command.Is(c.Args[1], name):
			case name == "RESET" && c.Origin == command.InScript:
				return command.ErrNoScript
			case request.arity.Allows(len(c.Args)):
				return errNoCluster
			default:
				return command.ErrArityOf(c.Spec.FullName() + "|" + strings.ToLower(name))
			}
		}
	}
	return c.Spec.ErrSubcommand(c.Args[1])
}
