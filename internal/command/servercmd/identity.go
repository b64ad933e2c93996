package servercmd

import (
	"fmt"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/version"
)

var lolwut = command.Spec{
	Name:  "LOLWUT",
	Arity: command.AtLeast(1),
	Flags: command.ReadOnly | command.Fast,
	Doc: command.Doc{
		Summary: "Draws a leaf of sorrel, the same in every version, and gives the server's version.",
		Syntax:  "[VERSION version:int]", Complexity: "O(1)", Since: "5.0.0",
	},
	Run: runLolwut,
}

const leaf = `     /\
    /  \
   / \/ \
  |  \/  |
  |  \/  |
 /  _||_  \
/.-' || '-.\
     ||
`

func runLolwut(c *command.Call) error {
	if len(c.Args) >= 3 && command.Is(c.Args[1], "VERSION") {
		if _, err := command.Int(c.Args[2]); err != nil {
			return err
		}
	}
	c.Out.Verbatim(fmt.Appendf(nil, "%s\nSorrel %s, answering as Redis ver. %s\n", leaf, version.Sorrel, version.Redis))
	return nil
}
