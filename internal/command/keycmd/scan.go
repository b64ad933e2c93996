package keycmd

import (
	"math"
	"strings"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/value"
)

var keys = command.Spec{
	Name:  "KEYS",
	Arity: command.Exactly(2),
	Flags: command.ReadOnly | command.Roams,
	ACL:   command.ACLDangerous,
	Tips:  "request_policy:all_shards nondeterministic_output_order",
	Doc: command.Doc{
		Summary:    "Lists the keys whose names fit a glob, shard by shard.",
		Syntax:     "pattern:pattern",
		Complexity: "O(N) for N keys in the database",
		Since:      "1.0.0",
	},
	Run: runKeys,
}

func runKeys(c *command.Call) error {
	writeNames(c, 0, selection{ScanOptions: command.ScanOptions{Match: command.NewFilter(c.Args[1]), Count: math.MaxInt}})
	return nil
}

var scan = command.Spec{
	Name:  "SCAN",
	Arity: command.AtLeast(2),
	Flags: command.ReadOnly | command.Roams,
	Tips:  "nondeterministic_output request_policy:special response_policy:special",
	Doc: command.Doc{
		Summary:    "Returns the names of some keys, and a cursor from which to go on.",
		Syntax:     "cursor:int [MATCH pattern:pattern] [COUNT count:int] [TYPE type]",
		Complexity: "O(N) for a count of N",
		Since:      "2.8.0",
	},
	Run: runScan,
}

func runScan(c *command.Call) error {
	cursor, err := command.ParseCursor(c.Args[1])
	if err != nil {
		return err
	}
	var wanted selection
	if wanted.ScanOptions, err = command.ParseScanOptions(c.Args[2:], wanted.takeType); err != nil {
		return err
	}
	c.Out.Array(2)
	mark := c.Out.Mark()
	next := writeNames(c, keyspace.Cursor(cursor), wanted)
	c.Out.BulkIntAt(mark, int64(next))
	return nil
}

// A selection says how many keys to look at, and which of them to name.
type selection struct {
	command.ScanOptions
	byType   bool
	typeName []byte
}

func (s *selection) takeType(args [][]byte) (taken int) {
	if len(args) < 2 || !command.Is(args[0], "TYPE") {
		return 0
	}
	s.byType, s.typeName = true, args[1]
	return 2
}

func (s *selection) admitsKind(kind value.Kind) bool {
	if !s.byType {
		return true
	}
	// At equal lengths, no letter outside ASCII can fold to one within it.
	name := kind.String()
	return string(s.typeName) == name || len(s.typeName) == len(name) && strings.EqualFold(string(s.typeName), name)
}

// writeNames scans from a cursor, writes an array of the wanted names, and returns where to go on.
func writeNames(c *command.Call, cursor keyspace.Cursor, wanted selection) keyspace.Cursor {
	mark, count := c.Out.Mark(), 0
	visit := func(name []byte, kind value.Kind) {
		if wanted.admitsKind(kind) && wanted.Match.Admits(c.Tx, name) {
			c.Out.Bulk(name)
			count++
		}
	}
	var next keyspace.Cursor
	if only, tagged := wanted.Match.Slot(); tagged && c.Server.Keyspace.BySlot() {
		next = c.Tx.ScanSlot(only, cursor, wanted.Count, visit)
	} else {
		next = c.Tx.ScanPrefix(wanted.Match.Prefix(), cursor, wanted.Count, visit)
	}
	c.Out.ArrayAt(mark, count)
	return next
}

var randomKey = command.Spec{
	Name:  "RANDOMKEY",
	Arity: command.Exactly(1),
	Flags: command.ReadOnly | command.Roams,
	Tips:  "request_policy:all_shards response_policy:special nondeterministic_output",
	Doc: command.Doc{
		Summary:    "Returns the name of a key chosen at random.",
		Complexity: "O(1)",
		Since:      "1.0.0",
	},
	Run: runRandomKey,
}

func runRandomKey(c *command.Call) error {
	if name, found := c.Tx.RandomKey(); found {
		c.Out.Bulk(name)
	} else {
		c.Out.Null()
	}
	return nil
}
