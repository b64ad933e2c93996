package servercmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/config"
)

// What it costs, in the units of Spend, to parse or compile one byte, and to try a pattern on every setting.
const parseCost, searchCost = 16, 32 << 10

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
		c.Tx.Spend(len(pattern)*parseCost + searchCost)
	}
	pairs := c.Server.Config.Get(patterns)
	c.Out.Map(len(pairs))
	for _, pair := range pairs {
		c.Tx.Spend(len(pair.Value))
		c.Out.TextField(pair.Name, pair.Value)
	}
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
	c.Tx.StepAside() // it may read files, or wait for another that does
	if err := c.Server.Config.SetAs(config.Change{Local: c.Client.Local, Apply: c.Server.ChangeSettings}, c.Args[2:]); err != nil {
		return err
	}
	c.Tx.StepAside() // a lower memory limit, say, takes long to apply
	c.Server.Reconfigured()
	c.Out.OK()
	return nil
}
