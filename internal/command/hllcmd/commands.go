package hllcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/value/hll"
)

var pfAdd = command.Spec{
	Name:  "PFADD",
	Arity: command.AtLeast(2),
	Flags: command.Write | command.DenyOOM | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Insert)},
	Doc: command.Doc{
		Summary:    "Counts elements in a HyperLogLog, and tells whether that created or changed it.",
		Syntax:     "key [element...]",
		Complexity: "O(N) for N elements",
		Since:      "2.8.9",
	},
	Run: runPFAdd,
}

// As in Redis, the elements before one that meets damage stay counted.
func runPFAdd(c *command.Call) error {
	cell, err := edit(c, c.Tx.Edit)
	if err != nil {
		return err
	}
	if !hll.Add(cell, c.Args[2:]...) {
		return errDamaged
	}
	if cell.Changed {
		c.Tx.Announce(notify.PFAdd, c.Keys[0])
	}
	c.Out.Flag(cell.Changed)
	return nil
}

var pfCount = command.Spec{
	Name:  "PFCOUNT",
	Arity: command.AtLeast(2),
	Flags: command.ReadOnly | command.SideEffects,
	Keys:  []command.KeySpec{command.KeysFrom(1, 1, command.RW|command.Access)},
	Doc: command.Doc{
		Summary:    "Estimates how many distinct elements some HyperLogLogs have counted between them.",
		Syntax:     "key...",
		Complexity: "O(N) for N keys",
		Since:      "2.8.9",
	},
	Run: runPFCount,
}

func runPFCount(c *command.Call) error {
	estimate := countOne
	if len(c.Keys) > 1 {
		estimate = countUnion
	}
	count, err := estimate(c)
	if err == nil {
		c.Out.Int(count)
	}
	return err
}

func countOne(c *command.Call) (int64, error) {
	sketch, err := read(c, c.Keys[0])
	if err != nil || sketch == nil {
		return 0, err
	}
	if count, fresh := hll.Cached(sketch); fresh {
		return count, nil
	}
	cell, err := edit(c, c.Tx.Edit)
	if err != nil {
		return 0, err
	}
	count, ok := hll.Recount(cell)
	if !ok {
		return 0, errDamaged
	}
	return count, nil
}

func countUnion(c *command.Call) (int64, error) {
	var union hll.Union
	if err := includeAll(c, &union); err != nil {
		return 0, err
	}
	return union.Count(), nil
}

var pfMerge = command.Spec{
	Name:  "PFMERGE",
	Arity: command.AtLeast(2),
	Flags: command.Write | command.DenyOOM,
	Keys: []command.KeySpec{
		command.KeyAt(1, command.RW|command.Access|command.Insert),
		command.KeysFrom(2, 1, command.RO|command.Access),
	},
	Doc: command.Doc{
		Summary:    "Counts in one HyperLogLog all that others have counted.",
		Syntax:     "destkey:key [sourcekey:key...]",
		Complexity: "O(N) for N keys",
		Since:      "2.8.9",
	},
	Run: runPFMerge,
}

func runPFMerge(c *command.Call) error {
	var union hll.Union
	if err := includeAll(c, &union); err != nil {
		return err
	}
	cell, err := edit(c, c.Tx.Edit)
	if err != nil {
		return err
	}
	union.Store(cell)
	c.Tx.Announce(notify.PFAdd, c.Keys[0])
	c.Out.OK()
	return nil
}
