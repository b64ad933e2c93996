package zsetcmd

import (
	"math/bits"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/zset"
)

const errNaN = resp.Error("ERR resulting score is not a number (NaN)")

var zAdd = command.Spec{
	Name:   "ZADD",
	Arity:  command.AtLeast(4),
	Flags:  command.Write | command.DenyOOM | command.Fast,
	Keys:   []command.KeySpec{command.KeyAt(1, command.RW|command.Update)},
	Member: -1,
	Doc: command.Doc{
		Summary:    "Gives members their scores, and puts in those that are new.",
		Syntax:     "key [NX|XX] [GT|LT] [CH] [INCR] <score:float member>...",
		Complexity: "O(log N) for each member given",
		Since:      "1.2.0",
	},
	Run: func(c *command.Call) error { return add(c, 0) },
}

var zIncrBy = command.Spec{
	Name:   "ZINCRBY",
	Arity:  command.Exactly(4),
	Flags:  command.Write | command.DenyOOM | command.Fast,
	Keys:   []command.KeySpec{command.KeyAt(1, command.RW|command.Access|command.Update)},
	Member: 3,
	Doc: command.Doc{
		Summary:    "Adds a number to a member's score, which starts from 0.",
		Syntax:     "key increment:float member",
		Complexity: "O(log N)",
		Since:      "1.2.0",
	},
	Run: func(c *command.Call) error { return add(c, zset.Increment) },
}

// An addition is the options of ZADD, and the scores and names that follow them.
type addition struct {
	mode          zset.Mode
	countsUpdates bool
	pairs         [][]byte
}

func (a *addition) parse(args [][]byte) error {
	for len(args) > 0 && a.takeOption(args[0]) {
		args = args[1:]
	}
	a.pairs = args
	switch {
	case len(args) == 0 || len(args)%2 != 0:
		return command.ErrSyntax
	case a.has(zset.OnlyNew | zset.OnlyExisting):
		return resp.Error("ERR XX and NX options at the same time are not compatible")
	case bits.OnesCount8(uint8(a.mode&(zset.OnlyNew|zset.OnlyGreater|zset.OnlyLess))) > 1:
		return resp.Error("ERR GT, LT, and/or NX options at the same time are not compatible")
	case a.has(zset.Increment) && len(args) > 2:
		return resp.Error("ERR INCR option supports a single increment-element pair")
	}
	return nil
}

func (a *addition) has(all zset.Mode) bool { return a.mode&all == all }

func (a *addition) takeOption(arg []byte) bool {
	switch {
	case command.Is(arg, "NX"):
		a.mode |= zset.OnlyNew
	case command.Is(arg, "XX"):
		a.mode |= zset.OnlyExisting
	case command.Is(arg, "GT"):
		a.mode |= zset.OnlyGreater
	case command.Is(arg, "LT"):
		a.mode |= zset.OnlyLess
	case command.Is(arg, "INCR"):
		a.mode |= zset.Increment
	case command.Is(arg, "CH"):
		a.countsUpdates = true
	default:
		return false
	}
	return true
}

// add serves ZINCRBY too, which in Redis also takes an increment such as NX for an option.
func add(c *command.Call, mode zset.Mode) error {
	a := addition{mode: mode}
	if err := a.parse(c.Args[2:]); err != nil {
		return err
	}
	scores := command.Room[float64](len(a.pairs) / 2)
	for i := 0; i < len(a.pairs); i += 2 {
		score, ok := num.ParseFloat(a.pairs[i])
		if !ok {
			return command.ErrNotFloat
		}
		scores = append(scores, score)
	}
	// Room for many members can change the encoding, which by itself modifies nothing.
	cell, err := c.Tx.EditQuietly(c.Keys[0], value.SortedSet)
	if err != nil {
		return err
	}
	z := zset.Of(cell)
	if z.Len() > 0 || !a.has(zset.OnlyExisting) {
		z.Expect(len(scores))
	}

	if a.has(zset.Increment) {
		score, outcome, err := z.Add(a.pairs[1], scores[0], a.mode)
		if err != nil {
			return errNaN
		}
		if outcome >= zset.Updated {
			c.Tx.Signal(c.Keys[0])
			c.Tx.Announce(notify.ZIncr, c.Keys[0])
		}
		writeScore(c.Out, score, outcome != zset.Skipped)
		return nil
	}
	var count int64
	changed := false
	for i, score := range scores {
		z.LookAhead(a.pairs[1:], 2*i, 2)
		_, outcome, _ := z.Add(a.pairs[2*i+1], score, a.mode)
		changed = changed || outcome >= zset.Updated
		if outcome == zset.Added || outcome == zset.Updated && a.countsUpdates {
			count++
		}
	}
	if changed {
		c.Tx.Signal(c.Keys[0])
		c.Tx.Announce(notify.ZAdd, c.Keys[0])
	}
	c.Out.Int(count)
	return nil
}

var zRem = command.Spec{
	Name:   "ZREM",
	Arity:  command.AtLeast(3),
	Flags:  command.Write | command.Fast,
	Keys:   []command.KeySpec{command.KeyAt(1, command.RW|command.Delete)},
	Member: 2,
	Doc: command.Doc{
		Summary:    "Takes members out of a sorted set, and counts those that were there.",
		Syntax:     "key member...",
		Complexity: "O(log N) for each member given",
		Since:      "1.2.0",
	},
	Run: runZRem,
}

func runZRem(c *command.Call) error {
	z, err := edit(c, c.Keys[0])
	if err != nil {
		return err
	}
	removed := 0
	for i, name := range c.Args[2:] {
		if z.LookAhead(c.Args[2:], i, 1); z.Remove(name) {
			removed++
		}
	}
	c.Tally(removed, notify.ZRem)
	return nil
}
