package command

import (
	"strings"

	"github.com/sorrel-db/sorrel/internal/command/syntax"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// Help returns a HELP subcommand, which describes those of whichever container it is put in.
// Doc.Since is the version that gave most containers theirs.
func Help(flags Flags) Spec {
	return Spec{
		Name:  "HELP",
		Arity: Exactly(2),
		Flags: flags,
		Doc:   Doc{Summary: "Lists the subcommands.", Complexity: "O(1)", Since: "5.0.0"},
		Run:   runHelp,
	}
}

func runHelp(c *Call) error {
	c.Recall(nil, func(out *resp.Writer) {
		container := c.Server.Commands.Original().Find(c.Args[0])
		out.Array(1 + 2*len(container.Subcommands))
		out.Status(container.Name + " <subcommand> [<arg> [value] [opt] ...]. Subcommands are:")
		for _, sub := range container.Subcommands {
			out.Status(strings.TrimSpace(sub.Name + " " + syntax.Format(syntax.MustParse(sub.Doc.Syntax))))
			out.Status("    " + sub.Doc.Summary)
		}
	})
	return nil
}
