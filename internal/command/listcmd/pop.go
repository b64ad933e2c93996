package listcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/list"
)

var lPop = command.Spec{
	Name:  "LPOP",
	Arity: command.AtLeast(2),
	Flags: command.Write | command.Fast,
	Keys:  firstKey(takes),
	Doc: command.Doc{
		Summary:    "Removes and returns the first element of a list, or several.",
		Syntax:     "key [count:int]",
		Complexity: "O(N) for N elements returned",
		Since:      "1.0.0",
	},
	Run: func(c *command.Call) error { return pop(c, list.Left) },
}

var rPop = command.Spec{
	Name:  "RPOP",
	Arity: command.AtLeast(2),
	Flags: command.Write | command.Fast,
	Keys:  firstKey(takes),
	Doc: command.Doc{
		Summary:    "Removes and returns the last element of a list, or several.",
		Syntax:     "key [count:int]",
		Complexity: "O(N) for N elements returned",
		Since:      "1.0.0",
	},
	Run: func(c *command.Call) error { return pop(c, list.Right) },
}

func pop(c *command.Call, end list.End) error {
	if len(c.Args) > 2 {
		return popCounted(c, end)
	}
	l, err := edit(c, c.Keys[0])
	switch {
	case err != nil:
		return err
	case l.Len() == 0:
		c.Out.Null()
	default:
		popOne(c, l, end)
		announcePop(c, c.Keys[0], end)
	}
	return nil
}

func popCounted(c *command.Call, end list.End) error {
	if len(c.Args) > 3 {
		return c.Spec.ErrArity()
	}
	count, err := command.PopCount(c.Args[2])
	if err != nil {
		return err
	}
	l, err := edit(c, c.Keys[0])
	switch {
	case err != nil:
		return err
	case l.Len() == 0:
		c.Out.NullArray()
	case count == 0:
		c.Out.Array(0)
	default:
		popArray(c, l, end, min(count, l.Len()))
		announcePop(c, c.Keys[0], end)
	}
	return nil
}

func popOne(c *command.Call, l list.List, end list.End) {
	var cursor list.Cursor
	c.Out.Bulk(cursor.SeekEnd(l, end))
	cursor.Delete()
}

func popArray(c *command.Call, l list.List, end list.End, n int) {
	if end == list.Left {
		writeRange(c, l, 0, n)
	} else {
		var cursor list.Cursor
		c.Out.Array(n)
		c.Out.Bulk(cursor.SeekEnd(l, end))
		for range n - 1 {
			c.Out.Bulk(cursor.Previous())
		}
	}
	l.Drop(end, n)
}

var lMPop = command.Spec{
	Name:  "LMPOP",
	Arity: command.AtLeast(4),
	Flags: command.Write,
	Keys:  []command.KeySpec{command.CountedKeys(1, 1, takes)},
	Doc: command.Doc{
		Summary:    "Removes and returns elements from the first of several lists that has any.",
		Syntax:     "numkeys:int key... <LEFT|RIGHT> [COUNT count:int]",
		Complexity: "O(K+N) for K keys and N elements returned",
		Since:      "7.0.0",
	},
	Run: runLMPop,
}

func runLMPop(c *command.Call) error {
	request := command.Pop{Kind: value.List, Take: takeNamed}
	if err := request.Parse(c.Args[1:], "LEFT", "RIGHT"); err != nil {
		return err
	}
	return c.PopOrNull(request)
}

var bLMPop = command.Spec{
	Name:  "BLMPOP",
	Arity: command.AtLeast(5),
	Flags: command.Write | command.Blocking,
	Keys:  []command.KeySpec{command.CountedKeys(2, 1, takes)},
	Doc: command.Doc{
		Summary:    "Removes and returns elements from the first of several lists that has any, and waits if none has.",
		Syntax:     "timeout:float numkeys:int key... <LEFT|RIGHT> [COUNT count:int]",
		Complexity: "O(K+N) for K keys and N elements returned",
		Since:      "7.0.0",
	},
	Run: runBLMPop,
}

func runBLMPop(c *command.Call) error {
	request := command.Pop{Kind: value.List, Take: takeNamed}
	if err := request.Parse(c.Args[2:], "LEFT", "RIGHT"); err != nil {
		return err
	}
	return c.PopOrBlock(len(c.Keys), c.Args[1], request)
}

var bLPop = command.Spec{
	Name:  "BLPOP",
	Arity: command.AtLeast(3),
	Flags: command.Write | command.Blocking,
	Keys:  []command.KeySpec{{Flags: takes, Index: 1, Last: -2, Step: 1}},
	Doc: command.Doc{
		Summary:    "Removes and returns the first element of the first list that has one, and waits if none has.",
		Syntax:     "key... timeout:float",
		Complexity: "O(K) for K keys",
		Since:      "2.0.0",
	},
	Run: func(c *command.Call) error { return popOrBlock(c, list.Left) },
}

var bRPop = command.Spec{
	Name:  "BRPOP",
	Arity: command.AtLeast(3),
	Flags: command.Write | command.Blocking,
	Keys:  []command.KeySpec{{Flags: takes, Index: 1, Last: -2, Step: 1}},
	Doc: command.Doc{
		Summary:    "Removes and returns the last element of the first list that has one, and waits if none has.",
		Syntax:     "key... timeout:float",
		Complexity: "O(K) for K keys",
		Since:      "2.0.0",
	},
	Run: func(c *command.Call) error { return popOrBlock(c, list.Right) },
}

func popOrBlock(c *command.Call, end list.End) error {
	return c.PopOrBlock(len(c.Keys), c.Args[len(c.Args)-1], command.Pop{Kind: value.List, Back: bool(end), Take: takeNamed})
}

// takeNamed replies with a key's name and then an array of elements, or without a count, a bare one.
func takeNamed(c *command.Call, key keyspace.Key, request command.Pop) (bool, error) {
	l, err := edit(c, key)
	if err != nil || l.Len() == 0 {
		return false, err
	}
	end, n := list.End(request.Back), min(request.Count, l.Len())
	c.Out.Array(2)
	c.Out.Bulk(key.Name)
	if n == 0 {
		popOne(c, l, end)
	} else {
		popArray(c, l, end, n)
	}
	announcePop(c, key, end)
	if record := c.Tx.Restate(); record != nil {
		record.Command(c.Tx.DB, byEnd(end, "LPOP", "RPOP"), 2)
		record.Arg(key.Name)
		record.Int(int64(max(n, 1)))
	}
	return true, nil
}

func announcePop(c *command.Call, key keyspace.Key, end list.End) {
	c.Tx.Announce(byEnd(end, notify.LPop, notify.RPop), key)
}

func byEnd[T any](end list.End, left, right T) T {
	if end == list.Left {
		return left
	}
	return right
}
