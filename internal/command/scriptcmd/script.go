package scriptcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/script"
)

var scriptContainer = command.Spec{
	Name:  "SCRIPT",
	Arity: command.AtLeast(2),
	Doc:   command.Doc{Summary: "Manages the cache of scripts.", Complexity: ofSubcommand, Since: "2.6.0"},
	Subcommands: subcommands("5.0.0", scriptDebug, scriptExists, scriptFlush, scriptLoad,
		killer(script.KindScript, "Ends the scripts that keep the server busy, unless they have written.", "2.6.0")),
}

var scriptDebug = command.Spec{
	Name:  "DEBUG",
	Arity: command.Exactly(3),
	Doc:   command.Doc{Summary: "Accepts only NO, since there is no debugger.", Syntax: "<YES|SYNC|NO>", Complexity: "O(1)", Since: "3.2.0"},
	Run:   runScriptDebug,
}

func runScriptDebug(c *command.Call) error {
	switch mode := c.Args[2]; {
	case command.Is(mode, "YES"), command.Is(mode, "SYNC"):
		return resp.Error("ERR SCRIPT DEBUG is not supported: this server has no Lua debugger")
	case !command.Is(mode, "NO"):
		return resp.Error("ERR Use SCRIPT DEBUG YES/SYNC/NO")
	}
	c.Out.OK()
	return nil
}

var scriptExists = command.Spec{
	Name:  "EXISTS",
	Arity: command.AtLeast(3),
	Tips:  "request_policy:all_shards response_policy:agg_logical_and",
	Doc: command.Doc{
		Summary: "Tells, for each digest, whether its script is cached.", Syntax: "sha1...", Complexity: "O(1) for each digest", Since: "2.6.0",
	},
	Run: runScriptExists,
}

func runScriptExists(c *command.Call) error {
	c.Out.Array(len(c.Args[2:]))
	for _, name := range c.Args[2:] {
		c.Tx.Spend(command.RequestCost)
		c.Out.Flag(c.Server.Scripts.Find(name) != nil)
	}
	return nil
}

var scriptFlush = command.Spec{
	Name:  "FLUSH",
	Arity: command.AtLeast(2),
	Tips:  toAllNodes,
	Doc:   command.Doc{Summary: "Empties the cache.", Syntax: "[ASYNC|SYNC]", Complexity: "O(1)", Since: "2.6.0"},
	Run:   runScriptFlush,
}

func runScriptFlush(c *command.Call) error {
	if !isFlushMode(c.Args[2:]) {
		return resp.Error("ERR SCRIPT FLUSH only support SYNC|ASYNC option")
	}
	c.Server.Scripts.FlushScripts()
	c.Out.OK()
	return nil
}

var scriptLoad = command.Spec{
	Name:  "LOAD",
	Arity: command.Exactly(3),
	Flags: command.Stale,
	Tips:  toAllNodes,
	Doc: command.Doc{
		Summary: "Caches a script until the next flush, and gives its digest.", Syntax: "script", Complexity: "O(N) for N bytes", Since: "2.6.0",
	},
	Run: runScriptLoad,
}

func runScriptLoad(c *command.Call) error {
	s, err := c.Server.Scripts.Compile(c.Args[2], script.UntilFlushed, c.Tx)
	if err != nil {
		return err
	}
	c.Out.BulkString(s.Name)
	return nil
}
