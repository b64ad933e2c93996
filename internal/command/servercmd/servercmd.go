// Package servercmd holds the commands that are about the server as a whole.
//
// COMMAND is written from the declarations in the registry, and INFO from the
// counters, when they are asked for. Neither keeps a copy that could go stale,
// and INFO leaves out what the server does not measure.
package servercmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
)

// Families returns the commands.
func Families() []command.Family {
	return []command.Family{
		{Group: "server", ACL: command.ACLConnection, Specs: []command.Spec{commandContainer}},
		{Group: "server", Specs: []command.Spec{configContainer, hotKeysContainer, info, timeNow, memoryContainer, moduleContainer, lolwut}},
	}
}

const (
	anyState = command.Loading | command.Stale
	admin    = anyState | command.Admin | command.NoScript

	ofSubcommand = "That of the subcommand."
)

var timeNow = command.Spec{
	Name:  "TIME",
	Arity: command.Exactly(1),
	Flags: anyState | command.Fast,
	Tips:  "nondeterministic_output",
	Doc:   command.Doc{Summary: "Gives the Unix time, as seconds and microseconds.", Complexity: "O(1)", Since: "2.6.0"},
	Run:   runTime,
}

func runTime(c *command.Call) error {
	now := c.Instant()
	c.Out.Array(2)
	c.Out.BulkInt(now.Unix())
	c.Out.BulkInt(int64(now.Nanosecond() / 1000))
	return nil
}

var memoryContainer = command.Spec{
	Name:        "MEMORY",
	Arity:       command.AtLeast(2),
	Doc:         command.Doc{Summary: "Reports on the use of memory.", Complexity: ofSubcommand, Since: "4.0.0"},
	Subcommands: []command.Spec{memoryUsage, memoryStats, memoryDoctor, memoryPurge, memoryMallocStats, memoryHelp()},
}

func memoryHelp() command.Spec {
	help := command.Help(anyState)
	help.Doc.Since = "4.0.0"
	return help
}

var memoryUsage = command.Spec{
	Name:  "USAGE",
	Arity: command.AtLeast(3),
	Flags: command.ReadOnly,
	Keys:  []command.KeySpec{command.KeyAt(2, command.RO)},
	Doc: command.Doc{
		Summary: "Gives the bytes that a key and its value take. The figure needs no samples.",
		Syntax:  "key [SAMPLES count:int]", Complexity: "O(1)", Since: "4.0.0",
	},
	Run: runMemoryUsage,
}

func runMemoryUsage(c *command.Call) error {
	for rest := c.Args[3:]; len(rest) > 0; rest = rest[2:] {
		if len(rest) < 2 || !command.Is(rest[0], "SAMPLES") {
			return command.ErrSyntax
		}
		samples, err := command.Int(rest[1])
		if err != nil {
			return err
		}
		if samples < 0 {
			return command.ErrSyntax
		}
	}
	if object, found := c.Tx.InspectUncounted(c.Keys[0]); found {
		c.Out.Int(int64(object.Bytes()))
	} else {
		c.Out.Null()
	}
	return nil
}
