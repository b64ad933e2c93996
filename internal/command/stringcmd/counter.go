package stringcmd

import (
	"math"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const errNegation = resp.Error("ERR decrement would overflow")

var incr = command.Spec{
	Name:  "INCR",
	Arity: command.Exactly(2),
	Flags: command.Write | command.DenyOOM | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Access|command.Update)},
	Doc: command.Doc{
		Summary:    "Adds one to a key's integer. A missing key counts as 0.",
		Syntax:     "key",
		Complexity: "O(1)",
		Since:      "1.0.0",
	},
	Run: func(c *command.Call) error { return addToCounter(c, 1) },
}

var decr = command.Spec{
	Name:  "DECR",
	Arity: command.Exactly(2),
	Flags: command.Write | command.DenyOOM | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Access|command.Update)},
	Doc: command.Doc{
		Summary:    "Takes one from a key's integer. A missing key counts as 0.",
		Syntax:     "key",
		Complexity: "O(1)",
		Since:      "1.0.0",
	},
	Run: func(c *command.Call) error { return addToCounter(c, -1) },
}

var incrBy = command.Spec{
	Name:  "INCRBY",
	Arity: command.Exactly(3),
	Flags: command.Write | command.DenyOOM | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Access|command.Update)},
	Doc: command.Doc{
		Summary:    "Adds to a key's integer. A missing key counts as 0.",
		Syntax:     "key increment:int",
		Complexity: "O(1)",
		Since:      "1.0.0",
	},
	Run: runIncrBy,
}

func runIncrBy(c *command.Call) error {
	increment, err := command.Int(c.Args[2])
	if err != nil {
		return err
	}
	return addToCounter(c, increment)
}

var decrBy = command.Spec{
	Name:  "DECRBY",
	Arity: command.Exactly(3),
	Flags: command.Write | command.DenyOOM | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Access|command.Update)},
	Doc: command.Doc{
		Summary:    "Subtracts from a key's integer. A missing key counts as 0.",
		Syntax:     "key decrement:int",
		Complexity: "O(1)",
		Since:      "1.0.0",
	},
	Run: runDecrBy,
}

func runDecrBy(c *command.Call) error {
	decrement, err := command.Int(c.Args[2])
	if err != nil {
		return err
	}
	if decrement == math.MinInt64 {
		return errNegation
	}
	return addToCounter(c, -decrement)
}

func addToCounter(c *command.Call, increment int64) error {
	old, err := storedInt(c)
	if err != nil {
		return err
	}
	sum, ok := num.Add(old, increment)
	if !ok {
		return command.ErrOverflow
	}
	storeInt(c, sum, keyspace.KeepExpiry)
	c.Tx.Announce(notify.IncrBy, c.Keys[0])
	c.Out.Int(sum)
	return nil
}

// storedInt returns the integer in the call's key, or 0 if it is missing.
func storedInt(c *command.Call) (int64, error) {
	value, found, err := c.Tx.StringToUpdate(c.Keys[0])
	if err != nil || !found {
		return 0, err
	}
	return command.Int(value)
}

func storeInt(c *command.Call, n int64, expiry keyspace.Expiry) {
	var buf num.Buffer
	c.Tx.UpdateString(c.Keys[0], num.AppendInt(buf[:0], n), expiry)
}

var incrByFloat = command.Spec{
	Name:  "INCRBYFLOAT",
	Arity: command.Exactly(3),
	Flags: command.Write | command.DenyOOM | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Access|command.Update)},
	Doc: command.Doc{
		Summary:    "Adds to a key's number, which may be a fraction. A missing key counts as 0.",
		Syntax:     "key increment:float",
		Complexity: "O(1)",
		Since:      "2.6.0",
	},
	Run: runIncrByFloat,
}

func runIncrByFloat(c *command.Call) error {
	old, err := storedFloat(c)
	if err != nil {
		return err
	}
	increment, ok := num.ParseExtended(c.Args[2])
	if !ok {
		return command.ErrNotFloat
	}
	sum := old.Add(increment)
	if sum.IsNaN() || sum.IsInf() {
		return command.ErrNotFinite
	}
	var buf num.Buffer
	text := sum.Append(buf[:0])
	c.Tx.SetFloat(c.Keys[0], text, keyspace.KeepExpiry)
	c.Tx.Announce(notify.IncrByFloat, c.Keys[0])
	c.Out.Bulk(text)
	return nil
}

// storedFloat returns the number in the call's key, or 0 if it is missing.
func storedFloat(c *command.Call) (num.Extended, error) {
	value, found, err := c.Tx.StringToUpdate(c.Keys[0])
	if err != nil || !found {
		return num.Extended{}, err
	}
	x, ok := num.ParseExtended(value)
	if !ok {
		return x, command.ErrNotFloat
	}
	return x, nil
}
