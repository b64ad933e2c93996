package hashcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value/hash"
)

const (
	errValueNotInt   = resp.Error("ERR hash value is not an integer")
	errValueNotFloat = resp.Error("ERR hash value is not a float")
	errInfinite      = resp.Error("ERR value is NaN or Infinity")
)

var hIncrBy = command.Spec{
	Name:   "HINCRBY",
	Arity:  command.Exactly(4),
	Flags:  command.Write | command.DenyOOM | command.Fast,
	Keys:   key(command.RW | command.Access | command.Update),
	Member: 2,
	Doc: command.Doc{
		Summary:    "Adds to a field's integer. A missing field counts as 0.",
		Syntax:     "key field increment:int",
		Complexity: "O(1)",
		Since:      "2.0.0",
	},
	Run: runHIncrBy,
}

func runHIncrBy(c *command.Call) error {
	increment, err := command.Int(c.Args[3])
	if err != nil {
		return err
	}
	h, err := edit(c)
	if err != nil {
		return err
	}
	var (
		f   hash.Field
		old int64
		ok  bool
	)
	if h.Find(c.Args[2], &f) {
		if old, ok = num.ParseInt(f.Value()); !ok {
			return errValueNotInt
		}
	}
	sum, ok := num.Add(old, increment)
	if !ok {
		return command.ErrOverflow
	}
	var buf num.Buffer
	h.Update(&f, num.AppendInt(buf[:0], sum))
	c.Tx.AnnounceField(notify.HIncrBy, c.Keys[0], c.Args[2])
	c.Out.Int(sum)
	return nil
}

var hIncrByFloat = command.Spec{
	Name:   "HINCRBYFLOAT",
	Arity:  command.Exactly(4),
	Flags:  command.Write | command.DenyOOM | command.Fast,
	Keys:   key(command.RW | command.Access | command.Update),
	Member: 2,
	Doc: command.Doc{
		Summary:    "Adds to a field's number, which may be a fraction. A missing field counts as 0.",
		Syntax:     "key field increment:float",
		Complexity: "O(1)",
		Since:      "2.6.0",
	},
	Run: runHIncrByFloat,
}

func runHIncrByFloat(c *command.Call) error {
	increment, ok := num.ParseExtended(c.Args[3])
	switch {
	case !ok:
		return command.ErrNotFloat
	case increment.IsInf():
		return errInfinite
	}
	h, err := edit(c)
	if err != nil {
		return err
	}
	var (
		f   hash.Field
		old num.Extended
	)
	if h.Find(c.Args[2], &f) {
		if old, ok = num.ParseExtended(f.Value()); !ok {
			return errValueNotFloat
		}
	}
	sum := old.Add(increment)
	if sum.IsNaN() || sum.IsInf() {
		return command.ErrNotFinite
	}
	var buf num.Buffer
	text := sum.Append(buf[:0])
	h.Update(&f, text)
	c.Tx.AnnounceField(notify.HIncrByFloat, c.Keys[0], c.Args[2])
	c.Out.Bulk(text)
	restateValue(c, c.Args[2], text)
	return nil
}
