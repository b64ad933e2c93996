package zsetcmd

import (
	"math"
	"strconv"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/zset"
)

var zScan = command.Spec{
	Name:  "ZSCAN",
	Arity: command.AtLeast(3),
	Flags: command.ReadOnly,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
	Tips:  "nondeterministic_output",
	Doc: command.Doc{
		Summary:    "Returns some of a sorted set's members with their scores, and a cursor to go on from.",
		Syntax:     "key cursor:int [MATCH pattern:pattern] [COUNT count:int]",
		Complexity: "O(1) for each member visited",
		Since:      "2.8.0",
	},
	Run: runZScan,
}

func runZScan(c *command.Call) error {
	cursor, err := command.ParseCursor(c.Args[2])
	if err != nil {
		return err
	}
	cell, err := c.Tx.Read(c.Keys[0], value.SortedSet)
	if err != nil {
		return err
	}
	var options command.ScanOptions
	if !cell.IsEmpty() {
		if options, err = command.ParseScanOptions(c.Args[3:], func([][]byte) int { return 0 }); err != nil {
			return err
		}
	}
	c.Out.Array(2)
	page, listed := c.Out.Mark(), 0
	next := zset.Of(cell).Scan(cursor, options.Count, func(name []byte, score float64) {
		if options.Match.Admits(c.Tx, name) {
			var text [num.MaxFloatLen]byte
			c.Out.Bulk(name)
			c.Out.Bulk(appendScannedScore(text[:0], score, cell.Root != 0))
			listed += 2
		}
	})
	c.Out.ArrayAt(page, listed)
	c.Out.BulkIntAt(page, int64(next))
	return nil
}

// appendScannedScore follows Redis, which prints 17 digits when it scans a large set.
func appendScannedScore(dst []byte, score float64, large bool) []byte {
	if large && (score != math.Trunc(score) || math.Abs(score) >= 1e17 && !math.IsInf(score, 0)) {
		return strconv.AppendFloat(dst, score, 'g', 17, 64)
	}
	return num.AppendFloat(dst, score)
}
