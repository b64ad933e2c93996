package servercmd

import (
	"slices"
	"strings"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
)

var commandInfo = command.Spec{
	Name:  "INFO",
	Arity: command.AtLeast(2),
	Flags: anyState,
	Tips:  anyOrder,
	Doc: command.Doc{
		Summary: "Gives the arity, flags and key positions of the named commands, or of all.",
		Syntax:  "[command-name...]", Complexity: "O(N) for N commands", Since: "2.8.13",
	},
	Run: runCommandInfo,
}

func runCommandInfo(c *command.Call) error {
	if len(c.Args) <= 2 {
		c.Recall(nil, func(out *resp.Writer) { writeCommands(c, out, c.Server.Commands.All()) })
		return nil
	}
	specs := chosen(c)
	c.Out.Array(len(specs))
	for _, spec := range specs {
		if spec == nil {
			c.Out.Null()
		} else {
			c.Recall(spec, func(out *resp.Writer) { writeCommand(c, out, spec) })
		}
	}
	return nil
}

func writeCommand(c *command.Call, out *resp.Writer, spec *command.Spec) {
	c.Tx.Spend(entryCost)
	out.Array(10)
	out.BulkString(spec.FullName())
	out.Int(int64(spec.Arity))
	statusSet(out, "", spec.Flags.Names())
	routed := slices.Concat(spec.Keys, spec.ShardChannels)
	first, last, step := keyRange(routed)
	out.Int(int64(first))
	out.Int(int64(last))
	out.Int(int64(step))
	statusSet(out, "@", spec.Categories().Names())

	tips := strings.Fields(spec.Tips)
	out.Set(len(tips))
	for _, tip := range tips {
		out.BulkString(tip)
	}

	out.Set(len(routed))
	for _, keys := range routed {
		writeKeySpec(out, keys)
	}

	if len(spec.Subcommands) == 0 {
		out.Set(0)
		return
	}
	writeCommands(c, out, spec.Subcommands)
}

func writeCommands(c *command.Call, out *resp.Writer, specs []command.Spec) {
	out.Array(len(specs))
	for i := range specs {
		writeCommand(c, out, &specs[i])
	}
}

// keyRange sums up key specs for clients that predate them: as the first run
// of keys at fixed places, joined with those that continue it.
func keyRange(specs []command.KeySpec) (first, last, step int) {
	for _, keys := range specs {
		switch {
		case keys.IsMovable() && !keys.Indexed:
			continue
		case first == 0:
			first, step = keys.Index, keys.Step
		case step != 1 || keys.Step != 1 || keys.Index != last+1:
			continue
		}
		if last = keys.Last; last >= 0 {
			last += keys.Index
		}
	}
	return first, last, step
}

func writeKeySpec(out *resp.Writer, keys command.KeySpec) {
	// A search is a map of its type and of a map of its parameters.
	startSearch := func(name, kind string, parameters int) {
		out.BulkString(name)
		out.Map(2)
		out.TextField("type", kind)
		out.BulkString("spec")
		out.Map(parameters)
	}

	out.Map(3)
	out.BulkString("flags")
	statusSet(out, "", keys.Flags.Names())
	switch {
	case keys.Find == nil || keys.Indexed:
		startSearch("begin_search", "index", 1)
		out.IntField("index", int64(keys.Index))
	case keys.Keyword != "":
		startSearch("begin_search", "keyword", 2)
		out.TextField("keyword", keys.Keyword)
		out.IntField("startfrom", int64(keys.Index))
	default:
		startSearch("begin_search", "unknown", 0)
		startSearch("find_keys", "unknown", 0)
		return
	}
	if keys.Counted {
		startSearch("find_keys", "keynum", 3)
		out.IntField("keynumidx", 0)
		out.IntField("firstkey", 1)
		out.IntField("keystep", int64(keys.Step))
		return
	}
	startSearch("find_keys", "range", 3)
	out.IntField("lastkey", int64(keys.Last))
	out.IntField("keystep", int64(keys.Step))
	out.IntField("limit", int64(keys.Limit))
}
