package servercmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	errInvalidCommand   = resp.Error("ERR Invalid command specified")
	errNoKeys           = resp.Error("ERR The command has no key arguments")
	errInvalidArity     = resp.Error("ERR Invalid number of arguments specified for command")
	errInvalidArguments = resp.Error("ERR Invalid arguments specified for command")
)

var commandGetKeys = command.Spec{
	Name:  "GETKEYS",
	Arity: command.AtLeast(3),
	Flags: anyState,
	Doc: command.Doc{
		Summary: "Picks out the keys in a request, without running it.",
		Syntax:  "command [arg...]", Complexity: "O(N) for N arguments", Since: "2.8.13",
	},
	Run: func(c *command.Call) error {
		return writeKeys(c, func(name []byte, _ command.KeyFlags) { c.Out.Bulk(name) })
	},
}

var commandGetKeysAndFlags = command.Spec{
	Name:  "GETKEYSANDFLAGS",
	Arity: command.AtLeast(3),
	Flags: anyState,
	Doc: command.Doc{
		Summary: "Picks out the keys in a request, and says what it would do to each.",
		Syntax:  "command [arg...]", Complexity: "O(N) for N arguments", Since: "7.0.0",
	},
	Run: func(c *command.Call) error {
		var last command.KeyFlags
		var names []string
		return writeKeys(c, func(name []byte, flags command.KeyFlags) {
			if flags != last {
				last, names = flags, flags.Names()
			}
			c.Out.Array(2)
			c.Out.Bulk(name)
			statusSet(c.Out, "", names)
		})
	},
}

// writeKeys answers with an array of what write makes of each key in the request that follows the subcommand.
func writeKeys(c *command.Call, write func(name []byte, flags command.KeyFlags)) error {
	request := c.Args[2:]
	spec := c.Server.Commands.Named(request)
	switch {
	case spec == nil:
		return errInvalidCommand
	case len(spec.Keys) == 0:
		return errNoKeys
	case !spec.Arity.Allows(len(request)):
		return errInvalidArity
	}

	total := 0
	for _, keys := range spec.Keys {
		first, end, ok := keys.Locate(request)
		if !ok || keys.Counted && end <= first {
			total = 0
			break
		}
		total += (end - first + keys.Step - 1) / keys.Step
	}
	switch {
	case total == 0 && spec.Flags&command.NoMandatoryKeys != 0:
		c.Out.Array(0)
		return nil
	case total == 0:
		return errInvalidArguments
	}

	c.Out.Array(total)
	for _, keys := range spec.Keys {
		flags := keys.Flags
		if keys.FlagsFor != nil {
			flags = keys.FlagsFor(request)
		}
		first, end, _ := keys.Locate(request)
		for i := first; i < end; i += keys.Step {
			c.Tx.Spend(lookupCost + len(request[i]))
			write(request[i], flags)
		}
	}
	return nil
}
