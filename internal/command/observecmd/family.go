// Package observecmd holds the commands that show what the server has been running: SLOWLOG, LATENCY and MONITOR.
//
// They only read and reset. What they show is gathered in [command.Call.Execute].
package observecmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// Family returns the commands.
func Family() command.Family {
	return command.Family{Group: "server", Specs: []command.Spec{slowlogContainer, latencyContainer, monitor}}
}

const (
	anyState = command.Loading | command.Stale
	admin    = anyState | command.Admin | command.NoScript

	ofSubcommand = "That of the subcommand."
)

func helpSince(version string) command.Spec {
	help := command.Help(anyState)
	help.Doc.Since = version
	return help
}

var monitor = command.Spec{
	Name:  "MONITOR",
	Arity: command.Exactly(1),
	Flags: admin,
	Doc: command.Doc{
		Summary:    "Sends this connection a line for each command that the server runs, until RESET.",
		Complexity: "O(1)", Since: "1.0.0",
	},
	Run: runMonitor,
}

func runMonitor(c *command.Call) error {
	if c.Origin != command.Direct {
		return resp.Error("ERR MONITOR isn't allowed for DENY BLOCKING client")
	}
	if !c.Client.Monitor.IsOn() { // a second request gets no reply, as in Redis
		c.Client.Monitor.Start(c.Server.Monitors, &c.Client.Inbox)
		c.Out.OK()
	}
	return nil
}
