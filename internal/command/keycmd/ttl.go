package keycmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
)

// The replies in place of a time.
const (
	replyNoExpiry = -1
	replyNoKey    = -2
)

var ttl = command.Spec{
	Name:  "TTL",
	Arity: command.Exactly(2),
	Flags: command.ReadOnly | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
	Tips:  "nondeterministic_output",
	Doc: command.Doc{
		Summary:    "Returns the seconds until a key expires.",
		Syntax:     "key",
		Complexity: "O(1)",
		Since:      "1.0.0",
	},
	Run: tellDeadline(command.Seconds),
}

var pTTL = command.Spec{
	Name:  "PTTL",
	Arity: command.Exactly(2),
	Flags: command.ReadOnly | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
	Tips:  "nondeterministic_output",
	Doc: command.Doc{
		Summary:    "Returns the milliseconds until a key expires.",
		Syntax:     "key",
		Complexity: "O(1)",
		Since:      "2.6.0",
	},
	Run: tellDeadline(command.Milliseconds),
}

var expireTime = command.Spec{
	Name:  "EXPIRETIME",
	Arity: command.Exactly(2),
	Flags: command.ReadOnly | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
	Doc: command.Doc{
		Summary:    "Returns the Unix time at which a key expires, in seconds.",
		Syntax:     "key",
		Complexity: "O(1)",
		Since:      "7.0.0",
	},
	Run: tellDeadline(command.UnixSeconds),
}

var pExpireTime = command.Spec{
	Name:  "PEXPIRETIME",
	Arity: command.Exactly(2),
	Flags: command.ReadOnly | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
	Doc: command.Doc{
		Summary:    "Returns the Unix time at which a key expires, in milliseconds.",
		Syntax:     "key",
		Complexity: "O(1)",
		Since:      "7.0.0",
	},
	Run: tellDeadline(command.UnixMilliseconds),
}

func tellDeadline(form command.TimeForm) command.Handler {
	return func(c *command.Call) error {
		switch o, found := c.Tx.Inspect(c.Keys[0]); {
		case !found:
			c.Out.Int(replyNoKey)
		case o.Expiry() == keyspace.NoExpiry:
			c.Out.Int(replyNoExpiry)
		default:
			c.Out.Int(form.Express(o.Expiry().Time(), c.Tx.Now()))
		}
		return nil
	}
}
