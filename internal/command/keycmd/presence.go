package keycmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
)

var del = command.Spec{
	Name:  "DEL",
	Arity: command.AtLeast(2),
	Flags: command.Write,
	Keys:  []command.KeySpec{command.KeysFrom(1, 1, command.RM|command.Delete)},
	Tips:  "request_policy:multi_shard response_policy:agg_sum",
	Doc: command.Doc{
		Summary:    "Deletes keys, and returns how many existed.",
		Syntax:     "key...",
		Complexity: "O(N) for N keys",
		Since:      "1.0.0",
	},
	Run: runDel,
}

var unlink = command.Spec{
	Name:  "UNLINK",
	Arity: command.AtLeast(2),
	Flags: command.Write | command.Fast,
	Keys:  []command.KeySpec{command.KeysFrom(1, 1, command.RM|command.Delete)},
	Tips:  "request_policy:multi_shard response_policy:agg_sum",
	Doc: command.Doc{
		Summary:    "Deletes keys as DEL does.",
		Syntax:     "key...",
		Complexity: "O(N) for N keys",
		Since:      "4.0.0",
	},
	Run: runDel,
}

func runDel(c *command.Call) error { return countKeys(c, (*keyspace.Tx).Delete) }

var exists = command.Spec{
	Name:  "EXISTS",
	Arity: command.AtLeast(2),
	Flags: command.ReadOnly | command.Fast,
	Keys:  []command.KeySpec{command.KeysFrom(1, 1, command.RO)},
	Tips:  "request_policy:multi_shard response_policy:agg_sum",
	Doc: command.Doc{
		Summary:    "Returns how many of the keys exist.",
		Syntax:     "key...",
		Complexity: "O(N) for N keys",
		Since:      "1.0.0",
	},
	Run: runExists,
}

func runExists(c *command.Call) error {
	return countKeys(c, func(tx *keyspace.Tx, key keyspace.Key) bool {
		_, found := tx.Inspect(key)
		return found
	})
}

var touch = command.Spec{
	Name:  "TOUCH",
	Arity: command.AtLeast(2),
	Flags: command.ReadOnly | command.Fast,
	Keys:  []command.KeySpec{command.KeysFrom(1, 1, command.RO)},
	Tips:  "request_policy:multi_shard response_policy:agg_sum",
	Doc: command.Doc{
		Summary:    "Marks keys as just used, and returns how many exist.",
		Syntax:     "key...",
		Complexity: "O(N) for N keys",
		Since:      "3.2.1",
	},
	Run: runTouch,
}

// runTouch is the one command that counts as a use even under CLIENT NO-TOUCH.
func runTouch(c *command.Call) error {
	defer func(was bool) { c.Tx.NoTouch = was }(c.Tx.NoTouch)
	c.Tx.NoTouch = false
	return countKeys(c, (*keyspace.Tx).Touch)
}

// countKeys visits each of the call's keys, and replies with how many were found.
func countKeys(c *command.Call, visit func(*keyspace.Tx, keyspace.Key) (found bool)) error {
	var count int64
	for _, key := range c.Keys {
		if visit(c.Tx, key) {
			count++
		}
	}
	c.Out.Int(count)
	return nil
}

var typeOf = command.Spec{
	Name:  "TYPE",
	Arity: command.Exactly(2),
	Flags: command.ReadOnly | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RO)},
	Doc: command.Doc{
		Summary:    "Returns the type of a key's value.",
		Syntax:     "key",
		Complexity: "O(1)",
		Since:      "1.0.0",
	},
	Run: runType,
}

func runType(c *command.Call) error {
	if o, found := c.Tx.Inspect(c.Keys[0]); found {
		c.Out.Status(o.Kind().String())
	} else {
		c.Out.Status("none")
	}
	return nil
}
