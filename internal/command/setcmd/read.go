package setcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/value/set"
)

var sCard = command.Spec{
	Name:  "SCARD",
	Arity: command.Exactly(2),
	Flags: command.ReadOnly | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RO)},
	Doc: command.Doc{
		Summary:    "Counts the members of a set.",
		Syntax:     "key",
		Complexity: "O(1)",
		Since:      "1.0.0",
	},
	Run: runSCard,
}

func runSCard(c *command.Call) error {
	s, err := read(c, c.Keys[0])
	if err != nil {
		return err
	}
	c.Out.Int(int64(s.Len()))
	return nil
}

var sIsMember = command.Spec{
	Name:   "SISMEMBER",
	Arity:  command.Exactly(3),
	Flags:  command.ReadOnly | command.Fast,
	Keys:   []command.KeySpec{command.KeyAt(1, command.RO)},
	Member: 2,
	Doc: command.Doc{
		Summary:    "Says whether a set has a member.",
		Syntax:     "key member",
		Complexity: "O(1)",
		Since:      "1.0.0",
	},
	Run: runSIsMember,
}

func runSIsMember(c *command.Call) error {
	s, err := read(c, c.Keys[0])
	if err != nil {
		return err
	}
	c.Out.Flag(s.Contains(c.Args[2]))
	return nil
}

var sMIsMember = command.Spec{
	Name:   "SMISMEMBER",
	Arity:  command.AtLeast(3),
	Flags:  command.ReadOnly | command.Fast,
	Keys:   []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
	Member: 2,
	Doc: command.Doc{
		Summary:    "Says of each of several members whether a set has it.",
		Syntax:     "key member...",
		Complexity: "O(N) for N members given",
		Since:      "6.2.0",
	},
	Run: runSMIsMember,
}

func runSMIsMember(c *command.Call) error {
	s, err := read(c, c.Keys[0])
	if err != nil {
		return err
	}
	c.Out.Array(len(c.Args[2:]))
	for member := range s.Prefetching(c.Args[2:]) {
		c.Out.Flag(s.Contains(member))
	}
	return nil
}

var sMembers = command.Spec{
	Name:  "SMEMBERS",
	Arity: command.Exactly(2),
	Flags: command.ReadOnly,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
	Tips:  anyOrder,
	Doc: command.Doc{
		Summary:    "Returns the whole of a set.",
		Syntax:     "key",
		Complexity: "O(N) for N members",
		Since:      "1.0.0",
	},
	Run: runSMembers,
}

func runSMembers(c *command.Call) error {
	s, err := read(c, c.Keys[0])
	if err != nil {
		return err
	}
	writeAll(c, s)
	return nil
}

func writeAll(c *command.Call, s set.Set) {
	c.Out.Set(s.Len())
	for member := range s.All() {
		c.Out.Bulk(member)
	}
}

var sScan = command.Spec{
	Name:  "SSCAN",
	Arity: command.AtLeast(3),
	Flags: command.ReadOnly,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
	Tips:  "nondeterministic_output",
	Doc: command.Doc{
		Summary:    "Returns some members of a set, and a cursor from which to go on.",
		Syntax:     "key cursor:int [MATCH pattern:pattern] [COUNT count:int]",
		Complexity: "O(N) for a count of N",
		Since:      "2.8.0",
	},
	Run: runSScan,
}

func runSScan(c *command.Call) error {
	cursor, err := command.ParseCursor(c.Args[2])
	if err != nil {
		return err
	}
	s, err := read(c, c.Keys[0])
	if err != nil {
		return err
	}
	var options command.ScanOptions
	if s.Len() > 0 { // Redis checks no options for a missing key.
		if options, err = command.ParseScanOptions(c.Args[3:], func([][]byte) int { return 0 }); err != nil {
			return err
		}
	}
	c.Out.Array(2)
	mark, found := c.Out.Mark(), 0
	next := s.Scan(cursor, options.Count, func(member []byte) {
		if options.Match.Admits(c.Tx, member) {
			c.Out.Bulk(member)
			found++
		}
	})
	c.Out.ArrayAt(mark, found)
	c.Out.BulkIntAt(mark, int64(next))
	return nil
}
