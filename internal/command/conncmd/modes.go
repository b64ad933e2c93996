package conncmd

import "github.com/sorrel-db/sorrel/internal/command"

var clientNoEvict = command.Spec{
	Name:  "NO-EVICT",
	Arity: command.Exactly(3),
	Flags: clientFlags | command.Admin,
	ACL:   command.ACLConnection,
	Doc: command.Doc{
		Summary: "Says whether this connection is exempt from maxmemory-clients.",
		Syntax:  "<ON|OFF>", Complexity: "O(1)", Since: "7.0.0",
	},
	Run: switching(func(c *command.Call, on bool) { c.Client.NoEvict.Store(on) }),
}

var clientNoTouch = command.Spec{
	Name:  "NO-TOUCH",
	Arity: command.Exactly(3),
	Flags: clientFlags,
	ACL:   command.ACLConnection,
	Doc: command.Doc{
		Summary: "Says whether this connection's commands, other than TOUCH, leave keys looking unused.",
		Syntax:  "<ON|OFF>", Complexity: "O(1)", Since: "7.2.0",
	},
	Run: switching(setNoTouch),
}

func setNoTouch(c *command.Call, on bool) {
	c.Client.NoTouch.Store(on)
	c.Tx.NoTouch = on
}

// switching returns the handler of a subcommand that takes ON or OFF.
func switching(set func(c *command.Call, on bool)) command.Handler {
	return func(c *command.Call) error {
		on := command.Is(c.Args[2], "ON")
		if !on && !command.Is(c.Args[2], "OFF") {
			return command.ErrSyntax
		}
		set(c, on)
		c.Out.OK()
		return nil
	}
}
