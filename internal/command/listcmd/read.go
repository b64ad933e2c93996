package listcmd

import (
	"math"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value/list"
)

var lLen = command.Spec{
	Name:  "LLEN",
	Arity: command.Exactly(2),
	Flags: command.ReadOnly | command.Fast,
	Keys:  firstKey(command.RO),
	Doc: command.Doc{
		Summary:    "Counts a list's elements.",
		Syntax:     "key",
		Complexity: "O(1)",
		Since:      "1.0.0",
	},
	Run: runLLen,
}

func runLLen(c *command.Call) error {
	l, err := read(c)
	if err != nil {
		return err
	}
	c.Out.Int(int64(l.Len()))
	return nil
}

var lIndex = command.Spec{
	Name:  "LINDEX",
	Arity: command.Exactly(3),
	Flags: command.ReadOnly,
	Keys:  firstKey(reads),
	Doc: command.Doc{
		Summary:    "Returns the element at an index of a list.",
		Syntax:     "key index:int",
		Complexity: "O(log L) in a list of L",
		Since:      "1.0.0",
	},
	Run: runLIndex,
}

func runLIndex(c *command.Call) error {
	l, err := read(c)
	if err != nil {
		return err
	}
	if l.Len() == 0 {
		c.Out.Null()
		return nil
	}
	index, exists, err := parseIndex(c.Args[2], l)
	switch {
	case err != nil:
		return err
	case exists:
		var cursor list.Cursor
		c.Out.Bulk(cursor.Seek(l, index))
	default:
		c.Out.Null()
	}
	return nil
}

// parseIndex counts from the right if the number is negative.
func parseIndex(arg []byte, l list.List) (index int, exists bool, err error) {
	n, err := command.Int(arg)
	if index = int(n); index < 0 {
		index += l.Len()
	}
	return index, index >= 0 && index < l.Len(), err
}

var lRange = command.Spec{
	Name:  "LRANGE",
	Arity: command.Exactly(4),
	Flags: command.ReadOnly,
	Keys:  firstKey(reads),
	Doc: command.Doc{
		Summary:    "Returns a list's elements from one index to another.",
		Syntax:     "key start:int stop:int",
		Complexity: "O(log L + N) for N elements of a list of L",
		Since:      "1.0.0",
	},
	Run: runLRange,
}

func runLRange(c *command.Call) error {
	span, err := command.ParseSpan(c.Args[2], c.Args[3])
	if err != nil {
		return err
	}
	l, err := read(c)
	if err != nil {
		return err
	}
	start, end := span.Ranks(l.Len())
	writeRange(c, l, start, end-start)
	return nil
}

func writeRange(c *command.Call, l list.List, start, n int) {
	if c.Out.Array(n); n == 0 {
		return
	}
	var cursor list.Cursor
	c.Out.Bulk(cursor.Seek(l, start))
	for range n - 1 {
		c.Out.Bulk(cursor.Next())
	}
}

var lPos = command.Spec{
	Name:  "LPOS",
	Arity: command.AtLeast(3),
	Flags: command.ReadOnly,
	Keys:  firstKey(reads),
	Doc: command.Doc{
		Summary:    "Returns the index of an element in a list, or those of several that equal it.",
		Syntax:     "key element [RANK rank:int] [COUNT num-matches:int] [MAXLEN len:int]",
		Complexity: "O(N) for N elements compared",
		Since:      "6.0.6",
	},
	Run: runLPos,
}

const errZeroRank = resp.Error("ERR RANK can't be zero: use 1 to start from the first match, " +
	"2 from the second ... or use negative to start from the end of the list")

// A query is the options of LPOS.
type query struct {
	from               list.End
	rank, count, among int
	counted            bool
}

func (q *query) parse(args [][]byte) (err error) {
	for ; len(args) > 0 && err == nil; args = args[2:] {
		switch {
		case len(args) == 1:
			return command.ErrSyntax
		case command.Is(args[0], "RANK"):
			if q.rank, q.from, err = parseDirected(args[1]); err == nil && q.rank == 0 {
				return errZeroRank
			}
		case command.Is(args[0], "COUNT"):
			q.count, err = parseLimit(args[1], "COUNT")
			q.counted = true
		case command.Is(args[0], "MAXLEN"):
			q.among, err = parseLimit(args[1], "MAXLEN")
		default:
			return command.ErrSyntax
		}
	}
	return err
}

func parseLimit(arg []byte, option string) (int, error) {
	n, ok := num.ParseInt(arg)
	if !ok || n < 0 {
		return 0, resp.Errorf("ERR %s can't be negative", option)
	}
	return unlimitedIfZero(int(n)), nil
}

func runLPos(c *command.Call) error {
	q := query{rank: 1, count: 1, among: math.MaxInt}
	if err := q.parse(c.Args[3:]); err != nil {
		return err
	}
	l, err := read(c)
	if err != nil {
		return err
	}
	mark, skip, found := c.Out.Mark(), min(q.rank-1, l.Len()), 0
	for index := range l.Find(c.Args[2], q.from, skip+min(q.count, l.Len()), q.among) {
		if skip--; skip < 0 {
			c.Out.Int(int64(index))
			found++
		}
	}
	if q.counted {
		c.Out.ArrayAt(mark, found)
	} else if found == 0 {
		c.Out.Null()
	}
	return nil
}
