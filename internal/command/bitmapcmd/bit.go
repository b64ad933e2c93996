package bitmapcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value/bitmap"
)

const (
	errOffset = resp.Error("ERR bit offset is not an integer or out of range")
	errBit    = resp.Error("ERR bit is not an integer or out of range")
)

// parseOffset parses a count of units of so many bits, and returns it in bits. It must lie within the longest string.
func parseOffset(c *command.Call, arg []byte, unit uint8) (uint64, error) {
	n, ok := num.ParseInt(arg)
	limit := 8 * int64(c.Server.MaxStringLength())
	if !ok || n < 0 || n >= limit || n*int64(unit) >= limit {
		return 0, errOffset
	}
	return uint64(n) * uint64(unit), nil
}

// editBits returns the string of the call's key, made to hold at least so many bits, to be changed in place.
// It reports whether the string had to grow.
func editBits(c *command.Call, bits uint64) (value []byte, grew bool, err error) {
	length := (bits + 7) / 8
	if length > keyspace.MaxLength { // a field may start within the limit and end past it
		return nil, false, errOffset
	}
	old, _, err := c.Tx.StringToUpdate(c.Keys[0])
	if err != nil {
		return nil, false, err
	}
	return c.Tx.EditString(c.Keys[0], int(length)), int(length) > len(old), nil
}

var getBit = command.Spec{
	Name:  "GETBIT",
	Arity: command.Exactly(3),
	Flags: command.ReadOnly | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
	Doc: command.Doc{
		Summary:    "Returns one bit of a key's string.",
		Syntax:     "key offset:int",
		Complexity: "O(1)",
		Since:      "2.2.0",
	},
	Run: runGetBit,
}

func runGetBit(c *command.Call) error {
	offset, err := parseOffset(c, c.Args[2], 1)
	if err != nil {
		return err
	}
	value, _, err := c.Tx.String(c.Keys[0])
	if err != nil {
		return err
	}
	c.Out.Flag(bitmap.Get(value, offset))
	return nil
}

var setBit = command.Spec{
	Name:  "SETBIT",
	Arity: command.Exactly(4),
	Flags: command.Write | command.DenyOOM,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Access|command.Update)},
	Doc: command.Doc{
		Summary:    "Changes one bit of a key's string, and returns what it was.",
		Syntax:     "key offset:int value:int",
		Complexity: "O(1), or O(N) to pad the string by N bytes",
		Since:      "2.2.0",
	},
	Run: runSetBit,
}

func runSetBit(c *command.Call) error {
	offset, err := parseOffset(c, c.Args[2], 1)
	if err != nil {
		return err
	}
	bit := string(c.Args[3]) == "1"
	if !bit && string(c.Args[3]) != "0" {
		return errBit
	}
	value, grew, err := editBits(c, offset+1)
	if err != nil {
		return err
	}
	old := bitmap.Set(value, offset, bit)
	if grew || old != bit {
		c.Tx.Edited(c.Keys[0])
		c.Tx.Announce(notify.SetBit, c.Keys[0])
	}
	c.Out.Flag(old)
	return nil
}
