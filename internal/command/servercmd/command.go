package servercmd

import (
	"bytes"
	"slices"
	"strings"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/glob"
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
	var specs []*command.Spec
	if len(c.Args) <= 2 {
		all := c.Server.Commands.All()
		for i := range all {
			specs = append(specs, &all[i])
		}
		return specs
	}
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
	passes := func(*command.Spec) bool { return true }
	if rest := c.Args[2:]; len(rest) > 0 {
		if len(rest) != 3 || !command.Is(rest[0], "FILTERBY") {
			return command.ErrSyntax
		}
		var err error
		if passes, err = parseFilter(c, rest[1], rest[2]); err != nil {
			return err
		}
	}
	names := appendNames(nil, c.Server.Commands.All(), passes)
	c.Out.Array(len(names))
	for _, name := range names {
		c.Out.BulkString(name)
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

func appendNames(names []string, specs []command.Spec, passes filter) []string {
	for i := range specs {
		if passes(&specs[i]) {
			names = append(names, specs[i].FullName())
		}
		names = appendNames(names, specs[i].Subcommands, passes)
	}
	return names
}
