package zsetcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/zset"
)

var zPopMin = command.Spec{
	Name:  "ZPOPMIN",
	Arity: command.AtLeast(2),
	Flags: command.Write | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Access|command.Delete)},
	Doc: command.Doc{
		Summary:    "Removes and returns the members with the lowest scores.",
		Syntax:     "key [count:int]",
		Complexity: "O(log N + M) for M members taken",
		Since:      "5.0.0",
	},
	Run: func(c *command.Call) error { return popKey(c, zset.Ascending) },
}

var zPopMax = command.Spec{
	Name:  "ZPOPMAX",
	Arity: command.AtLeast(2),
	Flags: command.Write | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Access|command.Delete)},
	Doc: command.Doc{
		Summary:    "Removes and returns the members with the highest scores.",
		Syntax:     "key [count:int]",
		Complexity: "O(log N + M) for M members taken",
		Since:      "5.0.0",
	},
	Run: func(c *command.Call) error { return popKey(c, zset.Descending) },
}

func popKey(c *command.Call, dir zset.Direction) (err error) {
	count, form := 1, flat
	switch {
	case len(c.Args) > 3:
		return command.ErrSyntax
	case len(c.Args) == 3:
		if count, err = command.PopCount(c.Args[2]); err != nil {
			return err
		}
		form = layoutFor(c.Out, true)
	}
	z, err := edit(c, c.Keys[0])
	if err != nil {
		return err
	}
	span := z.All().Slice(0, count, dir)
	form.list(c.Out, z, span, dir)
	removeEnd(c, c.Keys[0], z, span, dir)
	return nil
}

// removeEnd removes the span that a pop has taken.
func removeEnd(c *command.Call, key keyspace.Key, z zset.Set, span zset.Span, dir zset.Direction) {
	z.RemoveSpan(span)
	switch {
	case span.Len() == 0:
	case dir == zset.Ascending:
		c.Tx.Announce(notify.ZPopMin, key)
	default:
		c.Tx.Announce(notify.ZPopMax, key)
	}
}

var bzPopMin = command.Spec{
	Name:  "BZPOPMIN",
	Arity: command.AtLeast(3),
	Flags: command.Write | command.Blocking | command.Fast,
	Keys:  []command.KeySpec{{Flags: command.RW | command.Access | command.Delete, Index: 1, Last: -2, Step: 1}},
	Doc: command.Doc{
		Summary:    "Removes and returns the lowest member of the first key that has any, or waits for one.",
		Syntax:     "key... timeout:float",
		Complexity: "O(log N)",
		Since:      "5.0.0",
	},
	Run: func(c *command.Call) error { return popOneOrBlock(c, zset.Ascending) },
}

var bzPopMax = command.Spec{
	Name:  "BZPOPMAX",
	Arity: command.AtLeast(3),
	Flags: command.Write | command.Blocking | command.Fast,
	Keys:  []command.KeySpec{{Flags: command.RW | command.Access | command.Delete, Index: 1, Last: -2, Step: 1}},
	Doc: command.Doc{
		Summary:    "Removes and returns the highest member of the first key that has any, or waits for one.",
		Syntax:     "key... timeout:float",
		Complexity: "O(log N)",
		Since:      "5.0.0",
	},
	Run: func(c *command.Call) error { return popOneOrBlock(c, zset.Descending) },
}

func popOneOrBlock(c *command.Call, dir zset.Direction) error {
	pop := command.Pop{Kind: value.SortedSet, Back: dir == zset.Descending, Count: 1, Take: takeOne}
	return c.PopOrBlock(len(c.Keys), c.Args[len(c.Args)-1], pop)
}

var zMPop = command.Spec{
	Name:  "ZMPOP",
	Arity: command.AtLeast(4),
	Flags: command.Write,
	Keys:  []command.KeySpec{command.CountedKeys(1, 1, command.RW|command.Access|command.Delete)},
	Doc: command.Doc{
		Summary:    "Removes and returns the lowest or highest members of the first key that has any.",
		Syntax:     "numkeys:int key... <MIN|MAX> [COUNT count:int]",
		Complexity: "O(K + log N + M) for K keys and M members taken",
		Since:      "7.0.0",
	},
	Run: runZMPop,
}

func runZMPop(c *command.Call) error {
	pop := command.Pop{Kind: value.SortedSet, Take: takeMany}
	if err := pop.Parse(c.Args[1:], "MIN", "MAX"); err != nil {
		return err
	}
	return c.PopOrNull(pop)
}

var bzMPop = command.Spec{
	Name:  "BZMPOP",
	Arity: command.AtLeast(5),
	Flags: command.Write | command.Blocking,
	Keys:  []command.KeySpec{command.CountedKeys(2, 1, command.RW|command.Access|command.Delete)},
	Doc: command.Doc{
		Summary:    "Removes and returns the lowest or highest members of the first key that has any, or waits for some.",
		Syntax:     "timeout:float numkeys:int key... <MIN|MAX> [COUNT count:int]",
		Complexity: "O(K + log N + M) for K keys and M members taken",
		Since:      "7.0.0",
	},
	Run: runBZMPop,
}

func runBZMPop(c *command.Call) error {
	pop := command.Pop{Kind: value.SortedSet, Take: takeMany}
	if err := pop.Parse(c.Args[2:], "MIN", "MAX"); err != nil {
		return err
	}
	return c.PopOrBlock(len(c.Keys), c.Args[1], pop)
}

func takeOne(c *command.Call, key keyspace.Key, pop command.Pop) (bool, error) {
	return take(c, key, pop, flat)
}

func takeMany(c *command.Call, key keyspace.Key, pop command.Pop) (bool, error) {
	return take(c, key, pop, pairs)
}

// take replies with the key, and then either one member and its score or an array of pairs.
func take(c *command.Call, key keyspace.Key, pop command.Pop, form layout) (bool, error) {
	z, err := edit(c, key)
	if err != nil || z.Len() == 0 {
		return false, err
	}
	dir, restated := zset.Ascending, "ZPOPMIN"
	if pop.Back {
		dir, restated = zset.Descending, "ZPOPMAX"
	}
	span := z.All().Slice(0, pop.Count, dir)
	if form == flat {
		c.Out.Array(3)
		c.Out.Bulk(key.Name)
	} else {
		c.Out.Array(2)
		c.Out.Bulk(key.Name)
		c.Out.Array(span.Len())
	}
	for name, score := range z.Walk(span, dir) {
		form.write(c.Out, name, score)
	}
	removeEnd(c, key, z, span, dir)
	if record := c.Tx.Restate(); record != nil {
		record.Command(c.Tx.DB, restated, 2)
		record.Arg(key.Name)
		record.Int(int64(span.Len()))
	}
	return true, nil
}
