package listcmd

import (
	"math"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value/list"
)

var lSet = command.Spec{
	Name:  "LSET",
	Arity: command.Exactly(4),
	Flags: command.Write | command.DenyOOM,
	Keys:  firstKey(command.RW | command.Update),
	Doc: command.Doc{
		Summary:    "Replaces the element at an index of a list.",
		Syntax:     "key index:int element",
		Complexity: "O(log L) in a list of L",
		Since:      "1.0.0",
	},
	Run: runLSet,
}

func runLSet(c *command.Call) error {
	l, err := edit(c, c.Keys[0])
	if err != nil {
		return err
	}
	if l.Len() == 0 {
		return command.ErrNoKey
	}
	index, exists, err := parseIndex(c.Args[2], l)
	if err != nil {
		return err
	}
	if !exists {
		return resp.Error("ERR index out of range")
	}
	l.Set(index, c.Args[3])
	c.Tx.Announce(notify.LSet, c.Keys[0])
	c.Out.OK()
	return nil
}

var lInsert = command.Spec{
	Name:  "LINSERT",
	Arity: command.Exactly(5),
	Flags: command.Write | command.DenyOOM,
	Keys:  firstKey(adds),
	Doc: command.Doc{
		Summary:    "Adds an element to a list, next to the first that equals a pivot.",
		Syntax:     "key <BEFORE|AFTER> pivot element",
		Complexity: "O(N) for N elements before the pivot",
		Since:      "2.2.0",
	},
	Run: runLInsert,
}

func runLInsert(c *command.Call) error {
	after, err := command.IsSecond(c.Args[2], "BEFORE", "AFTER")
	if err != nil {
		return err
	}
	l, err := edit(c, c.Keys[0])
	if err != nil {
		return err
	}
	index := -1
	for pivot := range l.Find(c.Args[3], list.Left, 1, math.MaxInt) {
		if index = pivot; after {
			index++
		}
	}
	if index >= 0 {
		l.Insert(index, c.Args[4])
		c.Tx.Announce(notify.LInsert, c.Keys[0])
	} else if l.Len() > 0 {
		c.Out.Int(-1)
		return nil
	}
	c.Out.Int(int64(l.Len()))
	return nil
}

var lRem = command.Spec{
	Name:  "LREM",
	Arity: command.Exactly(4),
	Flags: command.Write,
	Keys:  firstKey(prunes),
	Doc: command.Doc{
		Summary:    "Removes a list's elements that equal one: so many from the left, from the right if negative, or all if 0.",
		Syntax:     "key count:int element",
		Complexity: "O(N) for N elements compared",
		Since:      "1.0.0",
	},
	Run: runLRem,
}

func runLRem(c *command.Call) error {
	count, from, err := parseDirected(c.Args[2])
	if err != nil {
		return err
	}
	l, err := edit(c, c.Keys[0])
	if err != nil {
		return err
	}
	c.Tally(l.Remove(c.Args[3], from, unlimitedIfZero(count)), notify.LRem)
	return nil
}

var lTrim = command.Spec{
	Name:  "LTRIM",
	Arity: command.Exactly(4),
	Flags: command.Write,
	Keys:  firstKey(prunes),
	Doc: command.Doc{
		Summary:    "Keeps only a list's elements from one index to another.",
		Syntax:     "key start:int stop:int",
		Complexity: "O(N) for N elements removed",
		Since:      "1.0.0",
	},
	Run: runLTrim,
}

func runLTrim(c *command.Call) error {
	span, err := command.ParseSpan(c.Args[2], c.Args[3])
	if err != nil {
		return err
	}
	l, err := edit(c, c.Keys[0])
	if err != nil {
		return err
	}
	start, end := span.Ranks(l.Len())
	if l.Len() > 0 {
		c.Tx.Announce(notify.LTrim, c.Keys[0])
		if end-start == l.Len() {
			c.Tx.Signal(c.Keys[0]) // in Redis, a trim that keeps all counts as a change too
		}
	}
	l.Drop(list.Right, l.Len()-end)
	l.Drop(list.Left, start)
	c.Out.OK()
	return nil
}
