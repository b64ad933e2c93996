package zsetcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value/zset"
)

// An axis is what the ends of a range are measured along.
type axis uint8

const (
	byRank axis = iota
	byScore
	byName
)

// An interval is a range as a request gives it.
type interval struct {
	axis axis
	dir  zset.Direction // which end ranks count from

	ranks  command.Span
	scores [2]zset.ScoreBound
	names  [2]zset.NameBound
}

// parse reads the two ends, which come in the order of the direction.
func (in *interval) parse(first, last []byte) (err error) {
	if in.axis == byRank {
		in.ranks, err = command.ParseSpan(first, last)
		return err
	}
	if in.dir == zset.Descending {
		first, last = last, first
	}
	switch {
	case in.axis == byScore && (!parseScoreBound(first, &in.scores[0]) || !parseScoreBound(last, &in.scores[1])):
		return resp.Error("ERR min or max is not a float")
	case in.axis == byName && (!parseNameBound(first, &in.names[0]) || !parseNameBound(last, &in.names[1])):
		return resp.Error("ERR min or max not valid string range item")
	}
	return nil
}

func parseScoreBound(arg []byte, bound *zset.ScoreBound) (ok bool) {
	if bound.Exclusive = len(arg) > 0 && arg[0] == '('; bound.Exclusive {
		arg = arg[1:]
	}
	bound.Score, ok = num.ParseLooseFloat(arg)
	return ok
}

func parseNameBound(arg []byte, bound *zset.NameBound) bool {
	if len(arg) == 0 {
		return false
	}
	switch arg[0] {
	case '[', '(':
		bound.Name, bound.Exclusive = arg[1:], arg[0] == '('
		return true
	case '-':
		bound.Infinity = -1
	case '+':
		bound.Infinity = 1
	default:
		return false
	}
	return len(arg) == 1 || arg[1] == 0 // Redis stops reading at a NUL
}

// within returns the ranks of a set that the interval covers.
func (in *interval) within(z zset.Set) zset.Span {
	switch in.axis {
	case byScore:
		return z.ByScore(in.scores[0], in.scores[1])
	case byName:
		return z.ByName(in.names[0], in.names[1])
	default:
		start, end := in.ranks.Ranks(z.Len())
		return z.All().Slice(start, end-start, in.dir)
	}
}

var zCount = command.Spec{
	Name:  "ZCOUNT",
	Arity: command.Exactly(4),
	Flags: command.ReadOnly | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
	Doc: command.Doc{
		Summary:    "Counts the members in a range of scores.",
		Syntax:     "key min:float max:float",
		Complexity: "O(log N)",
		Since:      "2.0.0",
	},
	Run: func(c *command.Call) error { return countRange(c, byScore) },
}

var zLexCount = command.Spec{
	Name:  "ZLEXCOUNT",
	Arity: command.Exactly(4),
	Flags: command.ReadOnly | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
	Doc: command.Doc{
		Summary:    "Counts the members in a range of names, in a set whose scores are equal.",
		Syntax:     "key min max",
		Complexity: "O(log N)",
		Since:      "2.8.9",
	},
	Run: func(c *command.Call) error { return countRange(c, byName) },
}

func countRange(c *command.Call, along axis) error {
	in := interval{axis: along}
	if err := in.parse(c.Args[2], c.Args[3]); err != nil {
		return err
	}
	z, err := read(c, c.Keys[0])
	if err != nil {
		return err
	}
	c.Out.Int(int64(in.within(z).Len()))
	return nil
}

var zRemRangeByRank = command.Spec{
	Name:  "ZREMRANGEBYRANK",
	Arity: command.Exactly(4),
	Flags: command.Write,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Delete)},
	Doc: command.Doc{
		Summary:    "Removes the members in a range of positions.",
		Syntax:     "key start:int stop:int",
		Complexity: "O(log N + M) for M members removed",
		Since:      "2.0.0",
	},
	Run: func(c *command.Call) error { return removeRange(c, byRank, notify.ZRemRangeByRank) },
}

var zRemRangeByScore = command.Spec{
	Name:  "ZREMRANGEBYSCORE",
	Arity: command.Exactly(4),
	Flags: command.Write,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Delete)},
	Doc: command.Doc{
		Summary:    "Takes out the members whose scores lie between two bounds.",
		Syntax:     "key min:float max:float",
		Complexity: "O(log N + M) for M members removed",
		Since:      "1.2.0",
	},
	Run: func(c *command.Call) error { return removeRange(c, byScore, notify.ZRemRangeByScore) },
}

var zRemRangeByLex = command.Spec{
	Name:  "ZREMRANGEBYLEX",
	Arity: command.Exactly(4),
	Flags: command.Write,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Delete)},
	Doc: command.Doc{
		Summary:    "Removes the members in a range of names, from a set whose scores are equal.",
		Syntax:     "key min max",
		Complexity: "O(log N + M) for M members removed",
		Since:      "2.8.9",
	},
	Run: func(c *command.Call) error { return removeRange(c, byName, notify.ZRemRangeByLex) },
}

func removeRange(c *command.Call, along axis, event notify.Event) error {
	in := interval{axis: along}
	if err := in.parse(c.Args[2], c.Args[3]); err != nil {
		return err
	}
	z, err := edit(c, c.Keys[0])
	if err != nil {
		return err
	}
	span := in.within(z)
	z.RemoveSpan(span)
	c.Tally(span.Len(), event)
	return nil
}
