package servercmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	errNoModules    = resp.Error("ERR Error loading the extension: Sorrel loads no modules")
	errNoSuchModule = resp.Error("ERR Error unloading module: no such module with that name")
)

var moduleContainer = command.Spec{
	Name:  "MODULE",
	Arity: command.AtLeast(2),
	Doc:   command.Doc{Summary: "Answers for modules, of which Sorrel loads none.", Complexity: "O(1)", Since: "4.0.0"},
	Subcommands: []command.Spec{
		moduleList,
		moduleChange("LOAD", command.AtLeast(3), "path [arg...]", "4.0.0", errNoModules),
		moduleChange("LOADEX", command.AtLeast(3), "path [arg...]", "7.0.0", errNoModules),
		moduleChange("UNLOAD", command.Exactly(3), "name", "4.0.0", errNoSuchModule),
		command.Help(anyState),
	},
}

var moduleList = command.Spec{
	Name:  "LIST",
	Arity: command.Exactly(2),
	Flags: command.Admin | command.NoScript,
	Tips:  anyOrder,
	Doc:   command.Doc{Summary: "Gives an empty list.", Complexity: "O(1)", Since: "4.0.0"},
	Run: func(c *command.Call) error {
		c.Out.Array(0)
		return nil
	},
}

// moduleChange declares a subcommand that can only fail, so that ACL rules may still name it.
func moduleChange(name string, arity command.Arity, syntax, since string, refusal error) command.Spec {
	return command.Spec{
		Name:  name,
		Arity: arity,
		Flags: command.Admin | command.NoScript | command.NoAsyncLoading,
		Doc:   command.Doc{Summary: "Is refused, since Sorrel loads no modules.", Syntax: syntax, Complexity: "O(1)", Since: since},
		Run:   func(*command.Call) error { return refusal },
	}
}
