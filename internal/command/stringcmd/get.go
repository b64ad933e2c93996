package stringcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/mem"
)

var get = command.Spec{
	Name:  "GET",
	Arity: command.Exactly(2),
	Flags: command.ReadOnly | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
	Doc: command.Doc{
		Summary:    "Returns a key's string.",
		Syntax:     "key",
		Complexity: "O(1)",
		Since:      "1.0.0",
	},
	Run: runGet,
}

func runGet(c *command.Call) error {
	value, found, err := c.Tx.String(c.Keys[0])
	if err != nil {
		return err
	}
	writeValue(c, c.Keys[0], value, found)
	return nil
}

// writeValue replies with the string that a key was just found to hold. A long one is sent from where it is.
func writeValue(c *command.Call, key keyspace.Key, value []byte, found bool) {
	switch {
	case !found:
		c.Out.Null()
	case len(value) < mem.MinLoan:
		c.Out.Bulk(value)
	default:
		c.Out.BulkChunk(c.Tx.Lend(key))
	}
}

var mGet = command.Spec{
	Name:  "MGET",
	Arity: command.AtLeast(2),
	Flags: command.ReadOnly | command.Fast,
	Keys:  []command.KeySpec{command.KeysFrom(1, 1, command.RO|command.Access)},
	Tips:  "request_policy:multi_shard",
	Doc: command.Doc{
		Summary:    "Returns the strings of several keys, with a null for each key that holds none.",
		Syntax:     "key...",
		Complexity: "O(N) for N keys",
		Since:      "1.0.0",
	},
	Run: runMGet,
}

func runMGet(c *command.Call) error {
	c.Out.Array(len(c.Keys))
	for _, key := range c.Keys {
		value, found, err := c.Tx.String(key)
		writeValue(c, key, value, found && err == nil)
	}
	return nil
}

var getEx = command.Spec{
	Name:  "GETEX",
	Arity: command.AtLeast(2),
	Flags: command.Write | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Access|command.Update)},
	Doc: command.Doc{
		Summary:    "Returns a key's string, and can change when it expires.",
		Syntax:     "key [" + deadlineSyntax + "|PERSIST]",
		Complexity: "O(1)",
		Since:      "6.2.0",
	},
	Run: runGetEx,
}

func runGetEx(c *command.Call) error {
	var opts options
	if err := opts.parse(c.Args[2:], deadlines|optPersist); err != nil {
		return err
	}
	value, found, err := c.Tx.String(c.Keys[0])
	if err != nil {
		return err
	}
	if !found {
		c.Out.Null()
		return nil
	}
	expiry, err := opts.expiry(c, keyspace.KeepExpiry)
	if err != nil {
		return err
	}
	writeValue(c, c.Keys[0], value, true)
	c.Tx.SetExpiry(c.Keys[0], expiry)
	return nil
}

var getDel = command.Spec{
	Name:  "GETDEL",
	Arity: command.Exactly(2),
	Flags: command.Write | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Access|command.Delete)},
	Doc: command.Doc{
		Summary:    "Returns a key's string and deletes the key.",
		Syntax:     "key",
		Complexity: "O(1)",
		Since:      "6.2.0",
	},
	Run: runGetDel,
}

func runGetDel(c *command.Call) error {
	if err := runGet(c); err != nil {
		return err
	}
	c.Tx.Delete(c.Keys[0])
	return nil
}

var strLen = command.Spec{
	Name:  "STRLEN",
	Arity: command.Exactly(2),
	Flags: command.ReadOnly | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RO)},
	Doc: command.Doc{
		Summary:    "Returns the number of bytes in a key's string.",
		Syntax:     "key",
		Complexity: "O(1)",
		Since:      "2.2.0",
	},
	Run: runStrLen,
}

func runStrLen(c *command.Call) error {
	value, _, err := c.Tx.String(c.Keys[0])
	if err != nil {
		return err
	}
	c.Out.Int(int64(len(value)))
	return nil
}
