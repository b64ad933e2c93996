package servercmd

import (
	"bytes"
	"slices"
	"strings"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/glob"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	anyOrder = "nondeterministic_output_order"

	// What it costs, in the units of Spend, to look up a name and to describe a command.
	lookupCost, entryCost = 64, 8 << 10
)

var commandContainer = command.Spec{
	Name:  "COMMAND",
	Arity: command.AtLeast(1),
	Flags: anyState,
	Tips:  anyOrder,
	Doc: command.Doc{
		Summary: "Gives the arity, flags and key positions of every command.", Complexity: "O(N) for N commands", Since: "2.8.13",
	},
	Run: runCommandInfo,
	Subcommands: []command.Spec{
		commandCount, commandList, commandInfo, commandDocs, commandGetKeys, commandGetKeysAndFlags,
		command.Help(anyState),
	},
}

// chosen returns the commands that a request names after its subcommand, with nil for an unknown name,
// or all of them if it names none.
func chosen(c *command.Call) []*command.Spec {
	if len(c.Args) <= 2 {
		all := c.Server.Commands.All()
		specs := make([]*command.Spec, len(all))
		for i := range all {
			specs[i] = &all[i]
		}
		return specs
	}
	specs := make([]*command.Spec, 0, len(c.Args)-2)
	for _, fullName := range c.Args[2:] {
		c.Tx.Spend(lookupCost + len(fullName))
		name, subName, nested := bytes.Cut(fullName, []byte("|"))
		spec := c.Server.Commands.Find(name)
		if spec != nil && nested {
			spec = spec.Subcommand(subName)
		}
		specs = append(specs, spec)
	}
	return specs
}

var commandCount = command.Spec{
	Name:  "COUNT",
	Arity: command.Exactly(2),
	Flags: anyState,
	Doc:   command.Doc{Summary: "Gives the number of commands.", Complexity: "O(1)", Since: "2.8.13"},
	Run:   runCommandCount,
}

func runCommandCount(c *command.Call) error {
	c.Out.Int(int64(len(c.Server.Commands.All())))
	return nil
}

var commandList = command.Spec{
	Name:  "LIST",
	Arity: command.AtLeast(2),
	Flags: anyState,
	Tips:  anyOrder,
	Doc: command.Doc{
		Summary:    "Gives the names of the commands and subcommands, or of those that pass a filter.",
		Syntax:     "[FILTERBY <MODULE module-name|ACLCAT category|PATTERN pattern:pattern>]",
		Complexity: "O(N) for N commands", Since: "7.0.0",
	},
	Run: runCommandList,
}

// A filter chooses commands for COMMAND LIST.
type filter func(*command.Spec) bool

func runCommandList(c *command.Call) error {
	switch rest := c.Args[2:]; {
	case len(rest) == 0:
		c.Recall(nil, func(out *resp.Writer) { writeNames(out, c.Server.Commands, func(*command.Spec) bool { return true }) })
	case len(rest) == 3 && command.Is(rest[0], "FILTERBY"):
		passes, err := parseFilter(c, rest[1], rest[2])
		if err != nil {
			return err
		}
		writeNames(c.Out, c.Server.Commands, passes)
	default:
		return command.ErrSyntax
	}
	return nil
}

func parseFilter(c *command.Call, kind, arg []byte) (filter, error) {
	switch {
	case command.Is(kind, "MODULE"):
		return func(*command.Spec) bool { return false }, nil
	case command.Is(kind, "ACLCAT"):
		named := func(category string) bool { return command.Is(arg, strings.ToUpper(category)) }
		return func(spec *command.Spec) bool { return slices.ContainsFunc(spec.Categories().Names(), named) }, nil
	case command.Is(kind, "PATTERN"):
		c.Tx.Spend(len(arg) * parseCost)
		pattern := glob.CompileFold(arg)
		return func(spec *command.Spec) bool { return pattern.Match([]byte(spec.FullName())) }, nil
	}
	return nil, command.ErrSyntax
}

func writeNames(out *resp.Writer, commands *command.Registry, passes filter) {
	start, written := out.Mark(), 0
	for spec := range commands.Each() {
		if passes(spec) {
			out.BulkString(spec.FullName())
			written++
		}
	}
	out.ArrayAt(start, written)
}
