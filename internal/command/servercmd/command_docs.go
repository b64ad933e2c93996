package servercmd

import (
	"slices"
	"strings"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/command/syntax"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// notationCost is that of parsing a byte of a command's syntax, in the units of Spend.
const notationCost = 512

var commandDocs = command.Spec{
	Name:  "DOCS",
	Arity: command.AtLeast(2),
	Flags: anyState,
	Tips:  anyOrder,
	Doc: command.Doc{
		Summary: "Gives the purpose and arguments of the named commands, or of all.",
		Syntax:  "[command-name...]", Complexity: "O(N) for N commands", Since: "7.0.0",
	},
	Run: runCommandDocs,
}

func runCommandDocs(c *command.Call) error {
	specs := slices.DeleteFunc(chosen(c), func(spec *command.Spec) bool { return spec == nil })
	c.Out.Map(len(specs))
	for _, spec := range specs {
		c.Recall(spec, func(out *resp.Writer) { (&docWriter{tx: c.Tx, out: out}).command(spec) })
	}
	return nil
}

// A docWriter describes a command for COMMAND DOCS.
type docWriter struct {
	tx  *keyspace.Tx
	out *resp.Writer

	// Each key argument belongs to the next key spec, and any beyond those to the last.
	nextKeySpec, lastKeySpec int
}

func (w *docWriter) command(spec *command.Spec) {
	w.tx.Spend(entryCost + len(spec.Doc.Syntax)*notationCost)
	out, doc, args := w.out, &spec.Doc, syntax.MustParse(spec.Doc.Syntax)
	deprecated := doc.DeprecatedSince != ""

	out.BulkString(spec.FullName())
	out.Map(4 + 3*count(deprecated) + count(len(args) > 0, len(spec.Subcommands) > 0))
	out.TextField("summary", doc.Summary)
	out.TextField("since", doc.Since)
	out.TextField("group", string(spec.Group()))
	out.TextField("complexity", doc.Complexity)
	if deprecated {
		out.BulkString("doc_flags")
		statusSet(out, "", []string{"deprecated"})
		out.TextField("deprecated_since", doc.DeprecatedSince)
		out.TextField("replaced_by", doc.ReplacedBy)
	}
	w.nextKeySpec, w.lastKeySpec = 0, len(spec.Keys)-1
	w.arguments(args)
	if len(spec.Subcommands) > 0 {
		out.BulkString("subcommands")
		out.Map(len(spec.Subcommands))
		for i := range spec.Subcommands {
			w.command(&spec.Subcommands[i])
		}
	}
}

// arguments writes the field of that name, unless there are none.
func (w *docWriter) arguments(args []syntax.Arg) {
	if len(args) == 0 {
		return
	}
	w.out.BulkString("arguments")
	w.out.Array(len(args))
	for _, arg := range args {
		w.argument(arg)
	}
}

func (w *docWriter) argument(arg syntax.Arg) {
	out, name, flags := w.out, argumentName(arg), argumentFlags(arg)
	isKey := arg.Kind == syntax.Key

	out.Map(3 + count(isKey, arg.Token != "", len(flags) > 0))
	out.TextField("name", name)
	out.TextField("type", argumentTypes[arg.Kind])
	if len(arg.Args) == 0 {
		out.TextField("display_text", name)
	}
	if isKey {
		out.IntField("key_spec_index", int64(min(w.nextKeySpec, w.lastKeySpec)))
		w.nextKeySpec++
	}
	if arg.Token != "" {
		out.TextField("token", arg.Token)
	}
	if len(flags) > 0 {
		out.BulkString("flags")
		statusSet(out, "", flags)
	}
	w.arguments(arg.Args)
}

var argumentTypes = [...]string{
	syntax.String: "string", syntax.Key: "key", syntax.Int: "integer", syntax.Float: "double",
	syntax.Time: "unix-time", syntax.Pattern: "pattern", syntax.Keyword: "pure-token",
	syntax.OneOf: "oneof", syntax.Block: "block",
}

// argumentName names a keyword after itself, and a group after its first part.
func argumentName(arg syntax.Arg) string {
	switch arg.Kind {
	case syntax.Keyword:
		return strings.ToLower(arg.Token)
	case syntax.OneOf, syntax.Block:
		return argumentName(arg.Args[0]) + "-" + argumentTypes[arg.Kind]
	default:
		return arg.Name
	}
}

func argumentFlags(arg syntax.Arg) []string {
	var flags []string
	if arg.Optional {
		flags = append(flags, "optional")
	}
	if arg.Repeats {
		flags = append(flags, "multiple")
	}
	if arg.TokenRepeats {
		flags = append(flags, "multiple_token")
	}
	return flags
}
