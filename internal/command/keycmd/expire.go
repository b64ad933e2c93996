package keycmd

import (
	"bytes"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	errNXAndOthers = resp.Error("ERR NX and XX, GT or LT options at the same time are not compatible")
	errGTAndLT     = resp.Error("ERR GT and LT options at the same time are not compatible")
)

var expire = command.Spec{
	Name:  "EXPIRE",
	Arity: command.AtLeast(3),
	Flags: command.Write | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Update)},
	Doc: command.Doc{
		Summary:    "Makes a key expire after some seconds.",
		Syntax:     "key seconds:int [NX|XX|GT|LT]",
		Complexity: "O(1)",
		Since:      "1.0.0",
	},
	Run: setDeadline(command.Seconds),
}

var pExpire = command.Spec{
	Name:  "PEXPIRE",
	Arity: command.AtLeast(3),
	Flags: command.Write | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Update)},
	Doc: command.Doc{
		Summary:    "Makes a key expire after some milliseconds.",
		Syntax:     "key milliseconds:int [NX|XX|GT|LT]",
		Complexity: "O(1)",
		Since:      "2.6.0",
	},
	Run: setDeadline(command.Milliseconds),
}

var expireAt = command.Spec{
	Name:  "EXPIREAT",
	Arity: command.AtLeast(3),
	Flags: command.Write | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Update)},
	Doc: command.Doc{
		Summary:    "Makes a key expire at a Unix time in seconds.",
		Syntax:     "key unix-time-seconds:time [NX|XX|GT|LT]",
		Complexity: "O(1)",
		Since:      "1.2.0",
	},
	Run: setDeadline(command.UnixSeconds),
}

var pExpireAt = command.Spec{
	Name:  "PEXPIREAT",
	Arity: command.AtLeast(3),
	Flags: command.Write | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Update)},
	Doc: command.Doc{
		Summary:    "Makes a key expire at a Unix time in milliseconds.",
		Syntax:     "key unix-time-milliseconds:time [NX|XX|GT|LT]",
		Complexity: "O(1)",
		Since:      "2.6.0",
	},
	Run: setDeadline(command.UnixMilliseconds),
}

func setDeadline(form command.TimeForm) command.Handler {
	return func(c *command.Call) error {
		condition, err := parseCondition(c.Args[3:])
		if err != nil {
			return err
		}
		at, err := c.ParseDeadline(c.Args[2], form)
		if err != nil {
			return err
		}
		next := keyspace.ExpireAt(at)
		current, found := c.Tx.Expiry(c.Keys[0])
		allowed := found && condition.allows(current, next)
		if allowed {
			c.Tx.SetExpiry(c.Keys[0], next)
		}
		c.Out.Flag(allowed)
		return nil
	}
}

// A condition says when an expiry may be replaced.
type condition struct{ nx, xx, gt, lt bool }

func parseCondition(args [][]byte) (c condition, err error) {
	for _, word := range args {
		switch {
		case command.Is(word, "NX"):
			c.nx = true
		case command.Is(word, "XX"):
			c.xx = true
		case command.Is(word, "GT"):
			c.gt = true
		case command.Is(word, "LT"):
			c.lt = true
		default:
			return c, resp.Errorf("ERR Unsupported option %s", bytes.TrimRight(command.Quote(word), "\r\n"))
		}
	}
	switch {
	case c.nx && (c.xx || c.gt || c.lt):
		return c, errNXAndOthers
	case c.gt && c.lt:
		return c, errGTAndLT
	}
	return c, nil
}

// allows takes a key that never expires to expire later than any other.
func (c condition) allows(current, next keyspace.Expiry) bool {
	switch {
	case current == keyspace.NoExpiry:
		return !c.xx && !c.gt
	case c.gt:
		return next > current
	case c.lt:
		return next < current
	}
	return !c.nx
}

var persist = command.Spec{
	Name:  "PERSIST",
	Arity: command.Exactly(2),
	Flags: command.Write | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Update)},
	Doc: command.Doc{
		Summary:    "Stops a key from expiring.",
		Syntax:     "key",
		Complexity: "O(1)",
		Since:      "2.2.0",
	},
	Run: runPersist,
}

func runPersist(c *command.Call) error {
	current, _ := c.Tx.Expiry(c.Keys[0])
	c.Tx.SetExpiry(c.Keys[0], keyspace.NoExpiry)
	c.Out.Flag(current != keyspace.NoExpiry)
	return nil
}
