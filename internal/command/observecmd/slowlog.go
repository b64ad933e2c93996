package observecmd

import (
	"math"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	slowlogFlags = anyState | command.Admin
	// defaultEntries is how many SLOWLOG GET gives without a count.
	defaultEntries = 10
)

var slowlogContainer = command.Spec{
	Name:        "SLOWLOG",
	Arity:       command.AtLeast(2),
	Doc:         command.Doc{Summary: "Shows the commands that took long.", Complexity: ofSubcommand, Since: "2.2.12"},
	Subcommands: []command.Spec{slowlogGet, slowlogLen, slowlogReset, helpSince("6.2.0")},
}

var slowlogGet = command.Spec{
	Name:  "GET",
	Arity: command.AtLeast(2),
	Flags: slowlogFlags,
	Tips:  "request_policy:all_nodes nondeterministic_output",
	Doc: command.Doc{
		Summary: "Gives the latest slow commands, newest first: ten, or a number, or all for -1.",
		Syntax:  "[count:int]", Complexity: "O(N) for N entries", Since: "2.2.12",
	},
	Run: runSlowlogGet,
}

func runSlowlogGet(c *command.Call) error {
	count, ok := int64(defaultEntries), true
	if len(c.Args) > 2 {
		count, ok = num.ParseInt(c.Args[2])
	}
	switch {
	case len(c.Args) > 3:
		return c.ErrSubcommandUsage()
	case !ok || count < -1:
		return resp.Error("ERR count should be greater than or equal to -1")
	case count == -1:
		count = math.MaxInt
	}
	c.Tx.Spend(min(int(count), c.Server.Slowlog.Len()) * command.RequestCost)
	entries, out := c.Server.Slowlog.Latest(int(count)), c.Out
	out.Array(len(entries))
	for _, e := range entries {
		out.Array(6)
		out.Int(e.ID)
		out.Int(e.At.Unix())
		out.Int(e.Took.Microseconds())
		out.Array(len(e.Args))
		for _, arg := range e.Args {
			out.BulkString(arg)
		}
		out.BulkString(e.Addr)
		out.BulkString(e.Name)
	}
	return nil
}

var slowlogLen = command.Spec{
	Name:  "LEN",
	Arity: command.Exactly(2),
	Flags: slowlogFlags,
	Tips:  "request_policy:all_nodes response_policy:agg_sum nondeterministic_output",
	Doc:   command.Doc{Summary: "Counts the commands in the slow log.", Complexity: "O(1)", Since: "2.2.12"},
	Run: func(c *command.Call) error {
		c.Out.Int(int64(c.Server.Slowlog.Len()))
		return nil
	},
}

var slowlogReset = command.Spec{
	Name:  "RESET",
	Arity: command.Exactly(2),
	Flags: slowlogFlags,
	Tips:  "request_policy:all_nodes response_policy:all_succeeded",
	Doc:   command.Doc{Summary: "Empties the slow log.", Complexity: "O(1)", Since: "2.2.12"},
	Run: func(c *command.Call) error {
		c.Server.Slowlog.Reset()
		c.Out.OK()
		return nil
	},
}
