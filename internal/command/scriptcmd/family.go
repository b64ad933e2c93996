// Package scriptcmd has EVAL, FCALL and the commands that manage what they run.
// It is the side of package script that knows commands and transactions.
//
// A script that provably keeps to its declared keys is an ordinary transaction.
// Any other is open-ended, and one of those runs at a time.
//
// Libraries are guarded by keys that nobody stores: one for each library's state,
// and one for the catalog. A mutex would have to be ordered against the shards, and
// could hold up an event loop. A key also puts a change to the catalog in order with
// the journal and with a snapshot's cut.
package scriptcmd

import (
	"time"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/script"
)

// Family returns the commands.
func Family() command.Family {
	return command.Family{
		Group: "scripting",
		Specs: []command.Spec{
			eval, readOnly(eval), evalSHA, readOnly(evalSHA), fcall, readOnly(fcall),
			scriptContainer, functionContainer,
		},
	}
}

// NewEngine returns the engine for a server's Scripts.
func NewEngine(server *command.Server) *script.Engine {
	return script.New(script.Options{
		Clock:     server.Clock,
		Log:       server.Log,
		Buffers:   buffer.NewPool(server.Heap),
		MayRoam:   func(usage script.Usage) bool { return mayRoam(server.Commands, usage) },
		BusyAfter: func() time.Duration { return server.Config.Current().BusyReplyThreshold() },
		SetBusy: func(refusal error) {
			if refusal == nil {
				server.Conditions.Clear(command.ScriptBusy)
			} else {
				server.Conditions.Raise(command.ScriptBusy, refusal)
			}
		},
	})
}

const (
	ofSubcommand = "That of the subcommand."
	toAllNodes   = "request_policy:all_nodes response_policy:all_succeeded"
	toAllShards  = "request_policy:all_shards response_policy:all_succeeded"
)

// subcommands returns a container's subcommands with what they all have in common.
func subcommands(helpSince string, specs ...command.Spec) []command.Spec {
	for i := range specs {
		specs[i].Flags |= command.NoScript
	}
	help := command.Help(command.Loading | command.Stale)
	help.Doc.Since = helpSince
	specs = append(specs, help)
	for i := range specs {
		specs[i].ACL |= command.ACLScripting
	}
	return specs
}

// killer returns the KILL subcommand for a kind of run.
func killer(kind script.Kind, summary, since string) command.Spec {
	return command.Spec{
		Name:  "KILL",
		Arity: command.Exactly(2),
		Flags: command.AllowBusy,
		Tips:  "request_policy:all_shards response_policy:one_succeeded",
		Doc:   command.Doc{Summary: summary, Complexity: "O(1)", Since: since},
		Run: func(c *command.Call) error {
			if c.Origin == command.Direct { // or it holds keys that a script may be waiting for
				c.Server.Scripts.Settle(c.Tx.StepAside)
			}
			return okUnless(c, c.Server.Scripts.Kill(kind))
		},
	}
}

// isFlushMode reports whether options are those of a FLUSH. Go's collector does the freeing in either mode.
func isFlushMode(options [][]byte) bool {
	return len(options) == 0 || len(options) == 1 && (command.Is(options[0], "SYNC") || command.Is(options[0], "ASYNC"))
}
