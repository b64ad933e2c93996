package stringcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	errTooLong = resp.Error("ERR string exceeds maximum allowed size (proto-max-bulk-len)")
	errOffset  = resp.Error("ERR offset is out of range")
)

var getRange = command.Spec{
	Name:  "GETRANGE",
	Arity: command.Exactly(4),
	Flags: command.ReadOnly,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
	Doc: command.Doc{
		Summary:    "Returns part of a key's string.",
		Syntax:     "key start:int end:int",
		Complexity: "O(N) for N bytes returned",
		Since:      "2.4.0",
	},
	Run: runGetRange,
}

var substr = command.Spec{
	Name:  "SUBSTR",
	Arity: command.Exactly(4),
	Flags: command.ReadOnly,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
	Doc: command.Doc{
		Summary:         "Returns part of a key's string.",
		Syntax:          "key start:int end:int",
		Complexity:      "O(N) for N bytes returned",
		Since:           "1.0.0",
		DeprecatedSince: "2.0.0",
		ReplacedBy:      "GETRANGE",
	},
	Run: runGetRange,
}

func runGetRange(c *command.Call) error {
	span, err := command.ParseSpan(c.Args[2], c.Args[3])
	if err != nil {
		return err
	}
	value, _, err := c.Tx.String(c.Keys[0])
	if err != nil {
		return err
	}
	if span.Reversed() {
		value = nil
	}
	start, end := span.Within(int64(len(value)))
	c.Out.Bulk(value[start:end])
	return nil
}

var setRange = command.Spec{
	Name:  "SETRANGE",
	Arity: command.Exactly(4),
	Flags: command.Write | command.DenyOOM,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Update)},
	Doc: command.Doc{
		Summary:    "Overwrites part of a key's string, padding it with zeros if it is too short.",
		Syntax:     "key offset:int value",
		Complexity: "O(N) for N bytes written or padded",
		Since:      "2.2.0",
	},
	Run: runSetRange,
}

func runSetRange(c *command.Call) error {
	offset, err := command.Int(c.Args[2])
	if err != nil {
		return err
	}
	if offset < 0 {
		return errOffset
	}
	old, _, err := c.Tx.StringToUpdate(c.Keys[0])
	if err != nil {
		return err
	}
	if len(c.Args[3]) == 0 {
		c.Out.Int(int64(len(old)))
		return nil
	}
	return writeAt(c, offset, c.Args[3], notify.SetRange)
}

var appendTo = command.Spec{
	Name:  "APPEND",
	Arity: command.Exactly(3),
	Flags: command.Write | command.DenyOOM | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Insert)},
	Doc: command.Doc{
		Summary:    "Adds bytes to the end of a key's string, creating the key if it is missing.",
		Syntax:     "key value",
		Complexity: "O(N) for N bytes added, on average",
		Since:      "2.0.0",
	},
	Run: runAppend,
}

func runAppend(c *command.Call) error {
	old, found, err := c.Tx.StringToUpdate(c.Keys[0])
	if err != nil {
		return err
	}
	if found {
		return writeAt(c, int64(len(old)), c.Args[2], notify.Append)
	}
	c.Tx.SetString(c.Keys[0], c.Args[2], keyspace.NoExpiry)
	c.Tx.Announce(notify.Append, c.Keys[0])
	c.Out.Int(int64(len(c.Args[2])))
	return nil
}

// writeAt copies part into the string of the call's key, and replies with the string's length.
func writeAt(c *command.Call, offset int64, part []byte, event notify.Event) error {
	if offset > int64(c.Server.MaxStringLength()-len(part)) {
		return errTooLong
	}
	value := c.Tx.EditString(c.Keys[0], int(offset)+len(part))
	copy(value[offset:], part)
	c.Tx.Edited(c.Keys[0])
	c.Tx.Announce(event, c.Keys[0])
	c.Out.Int(int64(len(value)))
	return nil
}
