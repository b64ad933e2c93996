package setcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/set"
)

var sAdd = command.Spec{
	Name:   "SADD",
	Arity:  command.AtLeast(3),
	Flags:  command.Write | command.DenyOOM | command.Fast,
	Keys:   []command.KeySpec{command.KeyAt(1, command.RW|command.Insert)},
	Member: 2,
	Doc: command.Doc{
		Summary:    "Puts members in a set, and counts those that were new.",
		Syntax:     "key member...",
		Complexity: "O(N) for N members given",
		Since:      "1.0.0",
	},
	Run: runSAdd,
}

func runSAdd(c *command.Call) error {
	// Room for many members can change the encoding, which by itself modifies nothing.
	cell, err := c.Tx.EditQuietly(c.Keys[0], value.Set)
	if err != nil {
		return err
	}
	added := set.Of(cell).Add(c.Args[2:]...)
	if added > 0 {
		c.Tx.Signal(c.Keys[0])
	}
	c.Tally(added, notify.SAdd)
	return nil
}

var sRem = command.Spec{
	Name:   "SREM",
	Arity:  command.AtLeast(3),
	Flags:  command.Write | command.Fast,
	Keys:   []command.KeySpec{command.KeyAt(1, command.RW|command.Delete)},
	Member: 2,
	Doc: command.Doc{
		Summary:    "Takes members out of a set, and counts those that were there.",
		Syntax:     "key member...",
		Complexity: "O(N) for N members given",
		Since:      "1.0.0",
	},
	Run: runSRem,
}

func runSRem(c *command.Call) error {
	s, err := edit(c, c.Keys[0])
	if err != nil {
		return err
	}
	c.Tally(s.Remove(c.Args[2:]...), notify.SRem)
	return nil
}

var sMove = command.Spec{
	Name:  "SMOVE",
	Arity: command.Exactly(4),
	Flags: command.Write | command.Fast,
	Keys: []command.KeySpec{
		command.KeyAt(1, command.RW|command.Access|command.Delete),
		command.KeyAt(2, command.RW|command.Insert),
	},
	Member: 3,
	Doc: command.Doc{
		Summary:    "Takes a member out of one set and puts it in another.",
		Syntax:     "source:key destination:key member",
		Complexity: "O(1)",
		Since:      "1.0.0",
	},
	Run: runSMove,
}

func runSMove(c *command.Call) error {
	source, err := edit(c, c.Keys[0])
	if err != nil {
		return err
	}
	if source.Len() == 0 {
		c.Out.Flag(false)
		return nil
	}
	destination, err := edit(c, c.Keys[1])
	if err != nil {
		return err
	}
	member := c.Args[3]
	if source == destination {
		c.Out.Flag(source.Contains(member))
		return nil
	}
	moved := source.Remove(member) > 0
	if moved {
		c.Tx.Announce(notify.SRem, c.Keys[0])
		if destination.Add(member) > 0 {
			c.Tx.Announce(notify.SAdd, c.Keys[1])
		}
	}
	c.Out.Flag(moved)
	return nil
}
