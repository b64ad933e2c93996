package zsetcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/zset"
)

var zCard = command.Spec{
	Name:  "ZCARD",
	Arity: command.Exactly(2),
	Flags: command.ReadOnly | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RO)},
	Doc: command.Doc{
		Summary:    "Counts a sorted set's members.",
		Syntax:     "key",
		Complexity: "O(1)",
		Since:      "1.2.0",
	},
	Run: runZCard,
}

func runZCard(c *command.Call) error {
	z, err := read(c, c.Keys[0])
	if err != nil {
		return err
	}
	c.Out.Int(int64(z.Len()))
	return nil
}

var zScore = command.Spec{
	Name:   "ZSCORE",
	Arity:  command.Exactly(3),
	Flags:  command.ReadOnly | command.Fast,
	Keys:   []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
	Member: 2,
	Doc: command.Doc{
		Summary:    "Returns a member's score.",
		Syntax:     "key member",
		Complexity: "O(1)",
		Since:      "1.2.0",
	},
	Run: runZScore,
}

func runZScore(c *command.Call) error {
	z, err := read(c, c.Keys[0])
	if err != nil {
		return err
	}
	score, found := z.Score(c.Args[2])
	writeScore(c.Out, score, found)
	return nil
}

var zMScore = command.Spec{
	Name:   "ZMSCORE",
	Arity:  command.AtLeast(3),
	Flags:  command.ReadOnly | command.Fast,
	Keys:   []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
	Member: 2,
	Doc: command.Doc{
		Summary:    "Returns the scores of several members, with a null for each that is missing.",
		Syntax:     "key member...",
		Complexity: "O(M) for M members given",
		Since:      "6.2.0",
	},
	Run: runZMScore,
}

func runZMScore(c *command.Call) error {
	z, err := read(c, c.Keys[0])
	if err != nil {
		return err
	}
	names := c.Args[2:]
	c.Out.Array(len(names))
	for i, name := range names {
		z.LookAhead(names, i, 1)
		score, found := z.Score(name)
		writeScore(c.Out, score, found)
	}
	return nil
}

var zRank = command.Spec{
	Name:   "ZRANK",
	Arity:  command.AtLeast(3),
	Flags:  command.ReadOnly | command.Fast,
	Keys:   []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
	Member: 2,
	Doc: command.Doc{
		Summary:    "Returns a member's position, counting from the lowest score.",
		Syntax:     "key member [WITHSCORE]",
		Complexity: "O(log N)",
		Since:      "2.0.0",
	},
	Run: func(c *command.Call) error { return rank(c, zset.Ascending) },
}

var zRevRank = command.Spec{
	Name:   "ZREVRANK",
	Arity:  command.AtLeast(3),
	Flags:  command.ReadOnly | command.Fast,
	Keys:   []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
	Member: 2,
	Doc: command.Doc{
		Summary:    "Returns a member's position, counting from the highest score.",
		Syntax:     "key member [WITHSCORE]",
		Complexity: "O(log N)",
		Since:      "2.0.0",
	},
	Run: func(c *command.Call) error { return rank(c, zset.Descending) },
}

func rank(c *command.Call, dir zset.Direction) error {
	withScore := len(c.Args) > 3
	switch {
	case len(c.Args) > 4:
		return resp.Error("ERR wrong number of arguments for '" + c.Spec.FullName() + "' command")
	case withScore && !command.Is(c.Args[3], "WITHSCORE"):
		return command.ErrSyntax
	}
	z, err := read(c, c.Keys[0])
	if err != nil {
		return err
	}
	position, score, found := z.Rank(c.Args[2])
	if dir == zset.Descending {
		position = z.Len() - 1 - position
	}
	switch {
	case found && withScore:
		c.Out.Array(2)
		c.Out.Int(int64(position))
		c.Out.Float(score)
	case found:
		c.Out.Int(int64(position))
	case withScore:
		c.Out.NullArray()
	default:
		c.Out.Null()
	}
	return nil
}

var zRandMember = command.Spec{
	Name:  "ZRANDMEMBER",
	Arity: command.AtLeast(2),
	Flags: command.ReadOnly,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
	Tips:  "nondeterministic_output",
	Doc: command.Doc{
		Summary:    "Returns members picked at random. A negative count allows repeats.",
		Syntax:     "key [count:int [WITHSCORES]]",
		Complexity: "O(M) for M members returned",
		Since:      "6.2.0",
	},
	Run: runZRandMember,
}

func runZRandMember(c *command.Call) (err error) {
	sample, withScores, counted := value.Sample{Count: 1}, false, len(c.Args) > 2
	if counted {
		if sample, withScores, err = command.ParseSample(c.Args[2:], "WITHSCORES"); err != nil {
			return err
		}
	}
	z, err := read(c, c.Keys[0])
	if err != nil {
		return err
	}
	size, err := command.SampleSize(sample, z.Len())
	form := layoutFor(c.Out, withScores)
	switch {
	case err != nil:
		return err
	case counted:
		form.start(c.Out, size)
	case size == 0:
		c.Out.Null()
	}
	z.Sample(sample, func(name []byte, score float64) { form.write(c.Out, name, score) })
	return nil
}
