package servercmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/config"
)

// What it costs, in the units of Spend, to parse or compile one byte, and to try a pattern on every setting.
const parseCost, searchCost = 16, 32 << 10

// Likewise for a word of CONFIG SET, for a byte of it, and for an entry that leaves the slow log.
const assignCost, valueCost, dropCost = 2 << 10, 128, 8

var configContainer = command.Spec{
	Name:        "CONFIG",
	Arity:       command.AtLeast(2),
	Doc:         command.Doc{Summary: "Reads and changes the settings.", Complexity: ofSubcommand, Since: "2.0.0"},
	Subcommands: []command.Spec{configGet, configSet, configResetStat, configRewrite, command.Help(anyState)},
}

var configGet = command.Spec{
	Name:  "GET",
	Arity: command.AtLeast(3),
	Flags: admin,
	Doc: command.Doc{
		Summary: "Gives the settings whose names match any of the patterns.",
		Syntax:  "parameter:pattern...", Complexity: "O(N) for N patterns", Since: "2.0.0",
	},
	Run: runConfigGet,
}

func runConfigGet(c *command.Call) error {
	patterns := c.Args[2:]
	for _, pattern := range patterns {
		if c.Tx.Spend(command.RequestCost + len(pattern)*parseCost); config.IsPattern(pattern) {
			c.Tx.Spend(searchCost)
		}
	}
	start, written := c.Out.Mark(), 0
	for name, value := range c.Server.Config.Get(patterns) {
		c.Tx.Spend(len(value))
		c.Out.TextField(name, value)
		written++
	}
	c.Out.MapAt(start, written)
	return nil
}

var configSet = command.Spec{
	Name:  "SET",
	Arity: command.AtLeast(4),
	Flags: admin,
	Tips:  "request_policy:all_nodes response_policy:all_succeeded",
	Secrets: func(args [][]byte, hide func(int)) {
		for at := 3; at < len(args); at += 2 {
			if config.IsSecret(args[at-1]) {
				hide(at)
			}
		}
	},
	Doc: command.Doc{
		Summary: "Changes settings: all of them, or none if one is refused.",
		Syntax:  "<parameter value>...", Complexity: "O(N) for N settings", Since: "2.0.0",
	},
	Run: runConfigSet,
}

func runConfigSet(c *command.Call) error {
	pairs := c.Args[2:]
	// A lower slowlog-max-len drops entries.
	c.Tx.Spend(len(pairs)*assignCost + command.SizeOf(pairs)*valueCost + c.Server.Slowlog.Len()*dropCost)
	light, err := c.Server.Config.Set(config.Change{Local: c.Client.Local, Leave: c.Tx.StepAside, Apply: c.Server.ChangeSettings}, pairs)
	if err != nil {
		return err
	}
	if light {
		c.Server.Retuned()
	} else {
		c.Server.Reconfigured()
	}
	c.Out.OK()
	return nil
}
