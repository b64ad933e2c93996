package scriptcmd

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/glob"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/script"
)

const language = "LUA"

var functionList = command.Spec{
	Name:  "LIST",
	Arity: command.AtLeast(2),
	Flags: command.Roams,
	Tips:  "nondeterministic_output_order",
	Doc: command.Doc{
		Summary: "Describes the libraries and their functions.",
		Syntax:  "[LIBRARYNAME library-name-pattern:pattern] [WITHCODE]", Complexity: ofFunctions, Since: functionsSince,
	},
	Run: runFunctionList,
}

func runFunctionList(c *command.Call) error {
	var pattern *glob.Pattern
	withCode := false
	for rest := c.Args[2:]; len(rest) > 0; rest = rest[1:] {
		switch {
		case !withCode && command.Is(rest[0], "WITHCODE"):
			withCode = true
		case pattern != nil || !command.Is(rest[0], "LIBRARYNAME"):
			return resp.Errorf("ERR Unknown argument %s", command.Quote(rest[0]))
		case len(rest) == 1:
			return resp.Error("ERR library name argument was not given")
		default:
			rest = rest[1:]
			pattern = glob.CompileFold(rest[0])
		}
	}
	libraries := readCatalog(c).Libraries()
	if pattern != nil {
		libraries = slices.DeleteFunc(slices.Clone(libraries), func(l *script.Library) bool {
			c.Tx.Spend(pattern.Cost(len(l.Name)))
			return !pattern.Match([]byte(l.Name))
		})
	}
	c.Out.Array(len(libraries))
	for _, library := range libraries {
		c.Tx.Spend(len(library.Source))
		writeLibrary(c.Out, library, withCode)
	}
	return nil
}

func writeLibrary(out *resp.Writer, library *script.Library, withCode bool) {
	if withCode {
		out.Map(4)
	} else {
		out.Map(3)
	}
	writeStrings(out, "library_name", library.Name, "engine", language, "functions")
	out.Array(len(library.Functions))
	for _, f := range library.Functions {
		out.Map(3)
		writeStrings(out, "name", f.Name, "description")
		if f.Description == nil {
			out.Null()
		} else {
			out.BulkString(*f.Description)
		}
		out.BulkString("flags")
		flags := f.Flags.AppendNames(make([]string, 0, 8))
		out.Set(len(flags))
		for _, flag := range flags {
			out.Status(flag)
		}
	}
	if withCode {
		writeStrings(out, "library_code", library.Source)
	}
}

func writeStrings(out *resp.Writer, texts ...string) {
	for _, text := range texts {
		out.BulkString(text)
	}
}

var functionStats = command.Spec{
	Name:  "STATS",
	Arity: command.Exactly(2),
	Flags: command.AllowBusy,
	Tips:  "nondeterministic_output request_policy:all_shards response_policy:special",
	Doc: command.Doc{
		Summary: "Tells which function has been running for long, and how many there are.", Complexity: "O(1)", Since: functionsSince,
	},
	Run: runFunctionStats,
}

func runFunctionStats(c *command.Call) error {
	running, err := c.Server.Scripts.RunningFunction()
	if err != nil {
		return err
	}
	out := c.Out
	out.Map(2)
	out.BulkString("running_script")
	if running == nil {
		out.Null()
	} else {
		out.Map(3)
		writeStrings(out, "name", running.Name, "command")
		out.Array(len(running.Command))
		for _, word := range running.Command {
			c.Tx.Spend(len(word))
			out.BulkString(word)
		}
		out.BulkString("duration_ms")
		out.Int(c.Server.Keyspace.Tick().Sub(running.Started).Milliseconds())
	}
	libraries, functions := c.Server.Scripts.Catalog().Size()
	out.BulkString("engines")
	out.Map(1)
	out.BulkString(language)
	out.Map(2)
	out.BulkString("libraries_count")
	out.Int(int64(libraries))
	out.BulkString("functions_count")
	out.Int(int64(functions))
	return nil
}
