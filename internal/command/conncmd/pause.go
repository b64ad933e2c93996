package conncmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/pause"
	"github.com/sorrel-db/sorrel/internal/resp"
)

var clientPause = command.Spec{
	Name:  "PAUSE",
	Arity: command.AtLeast(3),
	Flags: clientFlags | command.Admin,
	ACL:   command.ACLConnection,
	Doc: command.Doc{
		Summary: "Holds back all clients' commands, or only their writes, for some milliseconds.",
		Syntax:  "timeout:int [WRITE|ALL]", Complexity: "O(1)", Since: "3.0.0",
	},
	Run: runClientPause,
}

func runClientPause(c *command.Call) error {
	scope := pause.All
	switch mode := c.Args[3:]; {
	case len(mode) > 1:
		return c.ErrSubcommandUsage()
	case len(mode) == 0 || command.Is(mode[0], "ALL"):
	case command.Is(mode[0], "WRITE"):
		scope = pause.Writes
	default:
		return resp.Error("ERR CLIENT PAUSE mode must be WRITE or ALL")
	}
	millis, ok := num.ParseInt(c.Args[2])
	if !ok {
		return resp.Error("ERR timeout is not an integer or out of range")
	}
	length, err := c.TimeoutMillis(millis)
	if err != nil {
		return err
	}
	c.Server.Pause.Start(scope, length)
	if c.Origin != command.Direct || length == 0 || isAlone(c) {
		c.Out.OK()
		return nil
	}
	// The reply says that nothing is being written, so it waits for what other event loops had begun.
	c.Block(command.Wait{Timeout: length, Until: c.Server.WhenSettled, Answer: func(out *resp.Writer) error {
		out.OK()
		return nil
	}})
	return nil
}

// isAlone reports whether the call's own turn is all that is running.
func isAlone(c *command.Call) bool {
	defer c.Recess()()
	return c.Server.IsSettled()
}

var clientUnpause = command.Spec{
	Name:  "UNPAUSE",
	Arity: command.Exactly(2),
	Flags: clientFlags | command.Admin,
	ACL:   command.ACLConnection,
	Doc:   command.Doc{Summary: "Ends a pause early.", Complexity: "O(N) for N paused clients", Since: "6.2.0"},
	Run: func(c *command.Call) error {
		c.Tx.Spend(c.Server.Pause.Waiting() * visitCost)
		c.Server.Pause.End()
		c.Out.OK()
		return nil
	},
}
