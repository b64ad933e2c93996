package zsetcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/zset"
)

var zRange = command.Spec{
	Name:  "ZRANGE",
	Arity: command.AtLeast(4),
	Flags: command.ReadOnly,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
	Doc: command.Doc{
		Summary:    "Returns the members in a range of positions, scores or names.",
		Syntax:     "key start stop [BYSCORE|BYLEX] [REV] [LIMIT offset:int count:int] [WITHSCORES]",
		Complexity: "O(log N + M) for M members returned",
		Since:      "1.2.0",
	},
	Run: func(c *command.Call) error { return listRange(c, &query{axisOpen: true, dirOpen: true}) },
}

var zRevRange = command.Spec{
	Name:  "ZREVRANGE",
	Arity: command.AtLeast(4),
	Flags: command.ReadOnly,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
	Doc: command.Doc{
		Summary:         "Returns the members in a range of positions, counting from the highest score.",
		Syntax:          "key start:int stop:int [WITHSCORES]",
		Complexity:      "O(log N + M) for M members returned",
		Since:           "1.2.0",
		DeprecatedSince: "6.2.0",
		ReplacedBy:      "ZRANGE with REV",
	},
	Run: func(c *command.Call) error { return listFixedRange(c, byRank, zset.Descending) },
}

var zRangeByScore = command.Spec{
	Name:  "ZRANGEBYSCORE",
	Arity: command.AtLeast(4),
	Flags: command.ReadOnly,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
	Doc: command.Doc{
		Summary:         "Lists the members whose scores lie between two bounds.",
		Syntax:          "key min:float max:float [WITHSCORES] [LIMIT offset:int count:int]",
		Complexity:      "O(log N + M) for M members returned",
		Since:           "1.0.5",
		DeprecatedSince: "6.2.0",
		ReplacedBy:      "ZRANGE with BYSCORE",
	},
	Run: func(c *command.Call) error { return listFixedRange(c, byScore, zset.Ascending) },
}

var zRevRangeByScore = command.Spec{
	Name:  "ZREVRANGEBYSCORE",
	Arity: command.AtLeast(4),
	Flags: command.ReadOnly,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
	Doc: command.Doc{
		Summary:         "Returns the members in a range of scores, the highest first.",
		Syntax:          "key max:float min:float [WITHSCORES] [LIMIT offset:int count:int]",
		Complexity:      "O(log N + M) for M members returned",
		Since:           "2.2.0",
		DeprecatedSince: "6.2.0",
		ReplacedBy:      "ZRANGE with BYSCORE and REV",
	},
	Run: func(c *command.Call) error { return listFixedRange(c, byScore, zset.Descending) },
}

var zRangeByLex = command.Spec{
	Name:  "ZRANGEBYLEX",
	Arity: command.AtLeast(4),
	Flags: command.ReadOnly,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
	Doc: command.Doc{
		Summary:         "Returns the members in a range of names, from a set whose scores are equal.",
		Syntax:          "key min max [LIMIT offset:int count:int]",
		Complexity:      "O(log N + M) for M members returned",
		Since:           "2.8.9",
		DeprecatedSince: "6.2.0",
		ReplacedBy:      "ZRANGE with BYLEX",
	},
	Run: func(c *command.Call) error { return listFixedRange(c, byName, zset.Ascending) },
}

var zRevRangeByLex = command.Spec{
	Name:  "ZREVRANGEBYLEX",
	Arity: command.AtLeast(4),
	Flags: command.ReadOnly,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
	Doc: command.Doc{
		Summary:         "Returns the members in a range of names, the last first, from a set whose scores are equal.",
		Syntax:          "key max min [LIMIT offset:int count:int]",
		Complexity:      "O(log N + M) for M members returned",
		Since:           "2.8.9",
		DeprecatedSince: "6.2.0",
		ReplacedBy:      "ZRANGE with BYLEX and REV",
	},
	Run: func(c *command.Call) error { return listFixedRange(c, byName, zset.Descending) },
}

func listFixedRange(c *command.Call, along axis, dir zset.Direction) error {
	return listRange(c, &query{interval: interval{axis: along, dir: dir}})
}

func listRange(c *command.Call, q *query) error {
	if err := q.parse(c.Args[2:]); err != nil {
		return err
	}
	z, err := read(c, c.Keys[0])
	if err != nil {
		return err
	}
	layoutFor(c.Out, q.withScores).list(c.Out, z, q.within(z), q.dir)
	return nil
}

var zRangeStore = command.Spec{
	Name:  "ZRANGESTORE",
	Arity: command.AtLeast(5),
	Flags: command.Write | command.DenyOOM,
	Keys: []command.KeySpec{
		command.KeyAt(1, command.OW|command.Update),
		command.KeyAt(2, command.RO|command.Access),
	},
	Doc: command.Doc{
		Summary:    "Copies the members in a range of positions, scores or names to another key.",
		Syntax:     "dst:key src:key min max [BYSCORE|BYLEX] [REV] [LIMIT offset:int count:int]",
		Complexity: "O(log N + M) for M members stored",
		Since:      "6.2.0",
	},
	Run: runZRangeStore,
}

func runZRangeStore(c *command.Call) error {
	q := query{axisOpen: true, dirOpen: true, stores: true}
	if err := q.parse(c.Args[3:]); err != nil {
		return err
	}
	cell, err := c.Tx.Read(c.Keys[1], value.SortedSet)
	if err != nil {
		return err
	}
	z, combiner := zset.Of(cell), zset.CombinerOf(cell.Env)
	defer combiner.Reset()
	store(c, combiner.Excerpt(z, q.within(z), q.dir, q.axis == byRank), notify.ZRangeStore)
	return nil
}

// A query is an interval and the options of ZRANGE.
type query struct {
	interval
	axisOpen, dirOpen bool // an option may still choose it
	stores            bool

	withScores    bool
	offset, count int64
}

// noLimit is the one count that Redis allows, and ignores, with a range of positions.
const noLimit = -1

// parse reads the two ends and the options that follow them.
func (q *query) parse(args [][]byte) error {
	q.count = noLimit
	for rest := args[2:]; len(rest) > 0; {
		taken, err := q.takeOption(rest)
		if err != nil {
			return err
		}
		rest = rest[taken:]
	}
	switch {
	case q.axis == byRank && q.count != noLimit:
		return resp.Error("ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX")
	case q.axis == byName && q.withScores:
		return resp.Error("ERR syntax error, WITHSCORES not supported in combination with BYLEX")
	}
	return q.interval.parse(args[0], args[1])
}

func (q *query) takeOption(args [][]byte) (taken int, err error) {
	switch arg := args[0]; {
	case !q.stores && command.Is(arg, "WITHSCORES"):
		q.withScores = true
	case len(args) >= 3 && command.Is(arg, "LIMIT"):
		if q.offset, err = command.Int(args[1]); err == nil {
			q.count, err = command.Int(args[2])
		}
		return 3, err
	case q.dirOpen && command.Is(arg, "REV"):
		q.dir, q.dirOpen = zset.Descending, false
	case q.axisOpen && command.Is(arg, "BYSCORE"):
		q.axis, q.axisOpen = byScore, false
	case q.axisOpen && command.Is(arg, "BYLEX"):
		q.axis, q.axisOpen = byName, false
	default:
		return 0, command.ErrSyntax
	}
	return 1, nil
}

// within returns the ranks of a set that the query asks for.
func (q *query) within(z zset.Set) zset.Span {
	span := q.interval.within(z)
	switch {
	case q.axis == byRank:
		return span
	case q.offset < 0:
		return zset.Span{}
	case q.count < 0:
		return span.Slice(int(q.offset), span.Len(), q.dir)
	}
	return span.Slice(int(q.offset), int(q.count), q.dir)
}
