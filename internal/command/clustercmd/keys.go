package clustercmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/slot"
	"github.com/sorrel-db/sorrel/internal/value"
)

var keySlot = command.Spec{
	Name: "KEYSLOT", Arity: command.Exactly(3), Flags: reads,
	Doc: command.Doc{Summary: "Gives the slot of a key.", Syntax: "name", Complexity: "O(N) for N bytes"},
	Run: func(c *command.Call) error {
		c.Out.Int(int64(slot.Of(c.Args[2])))
		return nil
	},
}

var countKeysInSlot = command.Spec{
	Name: "COUNTKEYSINSLOT", Arity: command.Exactly(3), Flags: command.Stale | command.Roams,
	Doc: command.Doc{Summary: "Counts the keys that this node has in a slot, whoever owns that.", Syntax: "slot:int"},
	Run: runCountKeysInSlot,
}

func runCountKeysInSlot(c *command.Call) error {
	n, err := command.Int(c.Args[2])
	if err != nil {
		return err
	}
	if n < 0 || n >= slot.Count {
		return resp.Error("ERR Invalid slot")
	}
	c.Out.Int(int64(c.Tx.SlotSize(slot.Slot(n))))
	return nil
}

var getKeysInSlot = command.Spec{
	Name: "GETKEYSINSLOT", Arity: command.Exactly(4), Flags: command.Stale | command.Roams, Tips: varies,
	Doc: command.Doc{
		Summary: "Lists some of the keys that this node has in a slot.",
		Syntax:  "slot:int count:int", Complexity: "O(N) for N keys that are listed",
	},
	Run: runGetKeysInSlot,
}

func runGetKeysInSlot(c *command.Call) error {
	n, err := command.Int(c.Args[2])
	if err != nil {
		return err
	}
	wanted, err := command.Int(c.Args[3])
	if err != nil {
		return err
	}
	if n < 0 || n >= slot.Count || wanted < 0 {
		return resp.Error("ERR Invalid slot or number of keys")
	}
	const mostAtOnce = 1024
	at, listed := c.Out.Mark(), int64(0)
	for cursor, done := keyspace.Cursor(0), false; !done && listed < wanted; done = cursor == 0 {
		cursor = c.Tx.ScanSlot(slot.Slot(n), cursor, int(min(wanted-listed, mostAtOnce)), func(name []byte, _ value.Kind) {
			if listed < wanted {
				c.Out.Bulk(name)
				listed++
			}
		})
	}
	c.Out.ArrayAt(at, int(listed))
	return nil
}
