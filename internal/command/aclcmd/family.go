// Package aclcmd has the ACL command. The rules are package acl's, and [command.Call.Admit] enforces them.
//
// An edit reaches running connections by itself, at their next command. What a connection
// does without sending one, which is to wait or to listen, is gone over here before the reply.
package aclcmd

import (
	"crypto/rand"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// Family returns the command.
func Family() command.Family {
	help := command.Help(command.Loading | command.Stale)
	help.Doc.Since = since
	return command.Family{Group: "server", Specs: []command.Spec{{
		Name:        "ACL",
		Arity:       command.AtLeast(2),
		Doc:         command.Doc{Summary: "Manages users and what they may do.", Complexity: "That of the subcommand", Since: since},
		Subcommands: []command.Spec{cat, delUser, dryRun, genPass, getUser, list, load, log, save, setUser, users, whoAmI, help},
	}}}
}

const (
	anyone   = command.NoScript | command.Loading | command.Stale
	admin    = anyone | command.Admin
	allNodes = "request_policy:all_nodes response_policy:all_succeeded"
	since    = "6.0.0"

	defaultPasswordBits, maxPasswordBits = 256, 4096

	errPasswordBits = resp.Error("ERR ACL GENPASS argument must be the number of bits for the output password, a positive number up to 4096")
)

// optional returns a subcommand's one argument, if it is given.
func optional(c *command.Call) (arg []byte, given bool, err error) {
	switch len(c.Args) {
	case 2:
		return nil, false, nil
	case 3:
		return c.Args[2], true, nil
	}
	return nil, false, c.ErrSubcommandUsage()
}

func writeTexts(out *resp.Writer, texts []string) {
	out.Array(len(texts))
	for _, text := range texts {
		out.BulkString(text)
	}
}

var cat = command.Spec{
	Name:  "CAT",
	Arity: command.AtLeast(2),
	Flags: anyone,
	Doc: command.Doc{
		Summary: "Lists the categories, or the commands in one.",
		Syntax:  "[category]", Complexity: "O(N) for N commands", Since: since,
	},
	Run: runCat,
}

func runCat(c *command.Call) error {
	name, given, err := optional(c)
	if err != nil {
		return err
	}
	if !given {
		c.Recall(nil, func(out *resp.Writer) { writeTexts(out, command.AllCategories.Names()) })
		return nil
	}
	categories := command.AllCategories.Names()
	bit := slices.IndexFunc(categories, func(category string) bool {
		return len(name) == len(category) && strings.EqualFold(string(name), category)
	})
	if bit < 0 {
		return resp.Errorf("ERR Unknown category '%.128s'", command.Quote(name))
	}
	start, members := c.Out.Mark(), 0
	for spec := range c.Server.Commands.Original().Each() {
		if spec.Categories()&(1<<bit) != 0 {
			c.Out.BulkString(spec.FullName())
			members++
		}
	}
	c.Out.ArrayAt(start, members)
	return nil
}

var genPass = command.Spec{
	Name:  "GENPASS",
	Arity: command.AtLeast(2),
	Flags: anyone,
	Doc: command.Doc{
		Summary: "Makes up a random password, of 256 bits unless told otherwise.",
		Syntax:  "[bits:int]", Complexity: "O(1)", Since: since,
	},
	Run: runGenPass,
}

func runGenPass(c *command.Call) error {
	arg, given, err := optional(c)
	bits := int64(defaultPasswordBits)
	if given {
		bits, err = command.Int(arg)
	}
	if err != nil {
		return err
	}
	if bits < 1 || bits > maxPasswordBits {
		return errPasswordBits
	}
	random := make([]byte, (bits+7)/8)
	_, _ = rand.Read(random) // it never fails
	c.Out.BulkString(hex.EncodeToString(random)[:(bits+3)/4])
	return nil
}

var whoAmI = command.Spec{
	Name:  "WHOAMI",
	Arity: command.Exactly(2),
	Flags: anyone,
	Doc:   command.Doc{Summary: "Names this connection's user.", Complexity: "O(1)", Since: since},
	Run: func(c *command.Call) error {
		c.Out.BulkString(c.Client.User().Name())
		return nil
	},
}
