package observecmd

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/latency"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const perNode = "nondeterministic_output request_policy:all_nodes response_policy:special"

var latencyContainer = command.Spec{
	Name:  "LATENCY",
	Arity: command.AtLeast(2),
	Doc:   command.Doc{Summary: "Shows how long commands and background work have taken.", Complexity: ofSubcommand, Since: "2.8.13"},
	Subcommands: []command.Spec{
		latencyLatest, latencyHistory, latencyGraph, latencyDoctor, latencyReset, latencyHistogram, helpSince("2.8.13"),
	},
}

var latencyLatest = command.Spec{
	Name:  "LATEST",
	Arity: command.Exactly(2),
	Flags: admin,
	Tips:  perNode,
	Doc:   command.Doc{Summary: "Gives each slow event's latest time and duration, and its longest.", Complexity: "O(1)", Since: "2.8.13"},
	Run:   runLatencyLatest,
}

func runLatencyLatest(c *command.Call) error {
	histories := c.Server.Latency.Histories()
	c.Out.Array(len(histories))
	for _, h := range histories {
		c.Out.Array(4)
		c.Out.BulkString(string(h.Event))
		c.Out.Int(h.Latest().Second)
		c.Out.Int(h.Latest().Millis)
		c.Out.Int(h.Worst)
	}
	return nil
}

var latencyHistory = command.Spec{
	Name:  "HISTORY",
	Arity: command.Exactly(3),
	Flags: admin,
	Tips:  perNode,
	Doc:   command.Doc{Summary: "Gives when an event was slow, and for how long.", Syntax: "event", Complexity: "O(1)", Since: "2.8.13"},
	Run:   runLatencyHistory,
}

func runLatencyHistory(c *command.Call) error {
	samples := c.Server.Latency.History(latency.Event(c.Args[2])).Samples
	c.Out.Array(len(samples))
	for _, s := range samples {
		c.Out.Array(2)
		c.Out.Int(s.Second)
		c.Out.Int(s.Millis)
	}
	return nil
}

var latencyGraph = command.Spec{
	Name:  "GRAPH",
	Arity: command.Exactly(3),
	Flags: admin,
	Tips:  perNode,
	Doc:   command.Doc{Summary: "Draws an event's history as text.", Syntax: "event", Complexity: "O(1)", Since: "2.8.13"},
	Run:   runLatencyGraph,
}

func runLatencyGraph(c *command.Call) error {
	h := c.Server.Latency.History(latency.Event(c.Args[2]))
	if len(h.Samples) == 0 {
		name := command.UntilNUL(c.Args[2]) // Redis repeats all of it, however long
		return resp.Errorf("ERR No samples available for event '%s'", name)
	}
	c.Verbatim(h.AppendGraph(c.Draft(), c.Server.Clock.Now()))
	return nil
}

var latencyDoctor = command.Spec{
	Name:  "DOCTOR",
	Arity: command.Exactly(2),
	Flags: admin,
	Tips:  perNode,
	Doc:   command.Doc{Summary: "Describes the slow events, with advice.", Complexity: "O(1)", Since: "2.8.13"},
	Run: func(c *command.Call) error {
		c.Out.Verbatim(c.Server.Latency.Diagnose())
		return nil
	},
}

var latencyReset = command.Spec{
	Name:  "RESET",
	Arity: command.AtLeast(2),
	Flags: admin,
	Tips:  "request_policy:all_nodes response_policy:agg_sum",
	Doc: command.Doc{
		Summary: "Forgets the histories of some events, or of all, and counts them.",
		Syntax:  "[event...]", Complexity: "O(N) for N events", Since: "2.8.13",
	},
	Run: runLatencyReset,
}

func runLatencyReset(c *command.Call) error {
	names, forgotten := c.Args[2:], int64(0)
	c.Tx.Spend(len(names) * command.RequestCost)
	for _, h := range c.Server.Latency.Histories() {
		named := slices.ContainsFunc(names, func(name []byte) bool { return string(name) == string(h.Event) })
		if (named || len(names) == 0) && c.Server.Latency.Forget(h.Event) {
			forgotten++
		}
	}
	c.Out.Int(forgotten)
	return nil
}
