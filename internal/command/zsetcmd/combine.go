package zsetcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/notify"
)

var zUnion = command.Spec{
	Name:  "ZUNION",
	Arity: command.AtLeast(3),
	Flags: command.ReadOnly,
	Keys:  []command.KeySpec{command.CountedKeys(1, 1, command.RO|command.Access)},
	Doc: command.Doc{
		Summary:    "Returns the members that are in any of several sets.",
		Syntax:     "numkeys:int key... [WEIGHTS weight:float...] [AGGREGATE <SUM|MIN|MAX|COUNT>] [WITHSCORES]",
		Complexity: "O(N + M log M) for N members in all and M in the result",
		Since:      "6.2.0",
	},
	Run: func(c *command.Call) error { return listCombination(c, union) },
}

var zUnionStore = command.Spec{
	Name:  "ZUNIONSTORE",
	Arity: command.AtLeast(4),
	Flags: command.Write | command.DenyOOM,
	Keys: []command.KeySpec{
		command.KeyAt(1, command.OW|command.Update),
		command.CountedKeys(2, 1, command.RO|command.Access),
	},
	Doc: command.Doc{
		Summary:    "Stores the members that are in any of several sets.",
		Syntax:     "destination:key numkeys:int key... [WEIGHTS weight:float...] [AGGREGATE <SUM|MIN|MAX|COUNT>]",
		Complexity: "O(N + M log M) for N members in all and M in the result",
		Since:      "2.0.0",
	},
	Run: func(c *command.Call) error { return storeCombination(c, union, notify.ZUnionStore) },
}

var zInter = command.Spec{
	Name:  "ZINTER",
	Arity: command.AtLeast(3),
	Flags: command.ReadOnly,
	Keys:  []command.KeySpec{command.CountedKeys(1, 1, command.RO|command.Access)},
	Doc: command.Doc{
		Summary:    "Returns the members that are in all of several sets.",
		Syntax:     "numkeys:int key... [WEIGHTS weight:float...] [AGGREGATE <SUM|MIN|MAX|COUNT>] [WITHSCORES]",
		Complexity: "O(N*K + M log M) for K sets, N members in the smallest and M in the result",
		Since:      "6.2.0",
	},
	Run: func(c *command.Call) error { return listCombination(c, intersection) },
}

var zInterStore = command.Spec{
	Name:  "ZINTERSTORE",
	Arity: command.AtLeast(4),
	Flags: command.Write | command.DenyOOM,
	Keys: []command.KeySpec{
		command.KeyAt(1, command.OW|command.Update),
		command.CountedKeys(2, 1, command.RO|command.Access),
	},
	Doc: command.Doc{
		Summary:    "Stores the members that are in all of several sets.",
		Syntax:     "destination:key numkeys:int key... [WEIGHTS weight:float...] [AGGREGATE <SUM|MIN|MAX|COUNT>]",
		Complexity: "O(N*K + M log M) for K sets, N members in the smallest and M in the result",
		Since:      "2.0.0",
	},
	Run: func(c *command.Call) error { return storeCombination(c, intersection, notify.ZInterStore) },
}

var zDiff = command.Spec{
	Name:  "ZDIFF",
	Arity: command.AtLeast(3),
	Flags: command.ReadOnly,
	Keys:  []command.KeySpec{command.CountedKeys(1, 1, command.RO|command.Access)},
	Doc: command.Doc{
		Summary:    "Returns the members of a set that are in none of several others.",
		Syntax:     "numkeys:int key... [WITHSCORES]",
		Complexity: "O(N + M log M) for N members in all and M in the result",
		Since:      "6.2.0",
	},
	Run: func(c *command.Call) error { return listCombination(c, difference) },
}

var zDiffStore = command.Spec{
	Name:  "ZDIFFSTORE",
	Arity: command.AtLeast(4),
	Flags: command.Write | command.DenyOOM,
	Keys: []command.KeySpec{
		command.KeyAt(1, command.OW|command.Update),
		command.CountedKeys(2, 1, command.RO|command.Access),
	},
	Doc: command.Doc{
		Summary:    "Stores the members of a set that are in none of several others.",
		Syntax:     "destination:key numkeys:int key...",
		Complexity: "O(N + M log M) for N members in all and M in the result",
		Since:      "6.2.0",
	},
	Run: func(c *command.Call) error { return storeCombination(c, difference, notify.ZDiffStore) },
}

func listCombination(c *command.Call, op operation) error {
	comb := combination{op: op, use: listed}
	defer comb.close()
	if err := comb.open(c, c.Args[1:], c.Keys); err != nil {
		return err
	}
	result, form := comb.result(), layoutFor(c.Out, comb.withScores)
	form.start(c.Out, result.Len())
	for name, score := range result.Sorted(comb.env) {
		form.write(c.Out, name, score)
	}
	return nil
}

func storeCombination(c *command.Call, op operation, event notify.Event) error {
	comb := combination{op: op, use: stored}
	defer comb.close()
	if err := comb.open(c, c.Args[2:], c.Keys[min(1, len(c.Keys)):]); err != nil {
		return err
	}
	store(c, comb.result(), event)
	return nil
}

var zInterCard = command.Spec{
	Name:  "ZINTERCARD",
	Arity: command.AtLeast(3),
	Flags: command.ReadOnly,
	Keys:  []command.KeySpec{command.CountedKeys(1, 1, command.RO|command.Access)},
	Doc: command.Doc{
		Summary:    "Counts the members that are in all of several sets, up to a limit.",
		Syntax:     "numkeys:int key... [LIMIT limit:int]",
		Complexity: "O(N*K) for K sets and N members in the smallest",
		Since:      "7.0.0",
	},
	Run: runZInterCard,
}

func runZInterCard(c *command.Call) error {
	comb := combination{op: intersection, use: counted}
	defer comb.close()
	if err := comb.open(c, c.Args[1:], c.Keys); err != nil {
		return err
	}
	c.Out.Int(int64(comb.sets.IntersectionLen(comb.limit)))
	return nil
}
