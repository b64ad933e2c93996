package setcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/set"
)

var sPop = command.Spec{
	Name:  "SPOP",
	Arity: command.AtLeast(2),
	Flags: command.Write | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Access|command.Delete)},
	Tips:  "nondeterministic_output",
	Doc: command.Doc{
		Summary:    "Takes members out of a set at random, and returns them.",
		Syntax:     "key [count:int]",
		Complexity: "O(N) for a count of N",
		Since:      "1.0.0",
	},
	Run: runSPop,
}

func runSPop(c *command.Call) error {
	switch len(c.Args) {
	case 2:
		return popOne(c)
	case 3:
		return popSeveral(c)
	}
	return command.ErrSyntax
}

func popOne(c *command.Call) error {
	s, err := edit(c, c.Keys[0])
	switch {
	case err != nil:
		return err
	case s.Len() == 0:
		c.Out.Null()
	default:
		pop(c, s, 1)
	}
	return nil
}

func popSeveral(c *command.Call) error {
	count, err := command.PopCount(c.Args[2])
	if err != nil {
		return err
	}
	s, err := edit(c, c.Keys[0])
	if err != nil {
		return err
	}
	if count >= s.Len() {
		// Nothing is left to chance, and the keyspace frees a large set in the background.
		writeAll(c, s)
		if s.Len() > 0 {
			c.Tx.Replace(c.Keys[0], value.Set)
			c.Tx.Announce(notify.SPop, c.Keys[0])
		}
		return nil
	}
	if c.Out.Set(count); count > 0 {
		pop(c, s, count)
	}
	return nil
}

// pop writes the members that it removes, and journals which they were.
func pop(c *command.Call, s set.Set, count int) {
	c.Tx.Announce(notify.SPop, c.Keys[0])
	record := c.Tx.Restate()
	if record != nil {
		record.Command(c.Tx.DB, "SREM", 1+count)
		record.Arg(c.Args[1])
	}
	for range count {
		s.Pop(func(member []byte) {
			if c.Out.Bulk(member); record != nil {
				record.Arg(member)
			}
		})
	}
}

var sRandMember = command.Spec{
	Name:  "SRANDMEMBER",
	Arity: command.AtLeast(2),
	Flags: command.ReadOnly,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
	Tips:  "nondeterministic_output",
	Doc: command.Doc{
		Summary:    "Picks members of a set at random. A negative count allows repeats.",
		Syntax:     "key [count:int]",
		Complexity: "O(N) for a count of N",
		Since:      "1.0.0",
	},
	Run: runSRandMember,
}

func runSRandMember(c *command.Call) (err error) {
	sample, counted := value.Sample{Count: 1}, len(c.Args) > 2
	if counted {
		if sample, _, err = command.ParseSample(c.Args[2:], ""); err != nil {
			return err
		}
	}
	s, err := read(c, c.Keys[0])
	if err != nil {
		return err
	}
	size, err := command.SampleSize(sample, s.Len())
	switch {
	case err != nil:
		return err
	case counted:
		c.Out.Array(size)
	case size == 0:
		c.Out.Null()
	}
	s.Sample(sample, c.Out.Bulk)
	return nil
}
