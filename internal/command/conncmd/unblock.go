package conncmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
)

var clientUnblock = command.Spec{
	Name:  "UNBLOCK",
	Arity: command.AtLeast(3),
	Flags: clientFlags | command.Admin,
	ACL:   command.ACLConnection,
	Doc: command.Doc{
		Summary: "Ends another connection's blocking command, as if its time were up or with an error.",
		Syntax:  "client-id:int [TIMEOUT|ERROR]", Complexity: "O(1)", Since: "5.0.0",
	},
	Run: runClientUnblock,
}

func runClientUnblock(c *command.Call) error {
	var cause error
	switch reason := c.Args[3:]; {
	case len(reason) > 1:
		return c.ErrSubcommandUsage()
	case len(reason) == 0 || command.Is(reason[0], "TIMEOUT"):
	case command.Is(reason[0], "ERROR"):
		cause = resp.Error("UNBLOCKED client unblocked via CLIENT UNBLOCK")
	default:
		return resp.Error("ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR")
	}
	id, err := command.Int(c.Args[2])
	if err != nil {
		return err
	}
	c.Tx.Host.Leave()
	target := c.Server.Clients.Find(id)
	c.Out.Flag(target != nil && target.Unblock(cause))
	return nil
}
