package zsetcmd

import (
	"iter"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/set"
	"github.com/sorrel-db/sorrel/internal/value/zset"
)

type operation uint8

const (
	union operation = iota
	intersection
	difference
)

// A use is what becomes of a result, and decides which options apply.
type use uint8

const (
	listed use = iota
	stored
	counted
)

// A combination is a request to combine sets.
type combination struct {
	op  operation
	use use

	env        *value.Env
	inputs     []zset.Input
	aggregate  zset.Aggregate
	withScores bool
	limit      int64 // 0 is none
}

// open reads "numkeys key... options", and the keys. A wrong type comes before a wrong option.
func (comb *combination) open(c *command.Call, args [][]byte, keys []keyspace.Key) error {
	count, err := command.Int(args[0])
	switch {
	case err != nil:
		return err
	case count < 1:
		return resp.Error("ERR at least 1 input key is needed for '" + c.Spec.FullName() + "' command")
	case count >= int64(len(args)):
		return command.ErrSyntax
	}
	comb.inputs = make([]zset.Input, 0, len(keys))
	for _, key := range keys {
		if err := comb.addInput(c.Tx, key); err != nil {
			return err
		}
	}
	for rest := args[1+count:]; len(rest) > 0; {
		taken, err := comb.takeOption(rest[0], rest[1:])
		if err != nil {
			return err
		}
		rest = rest[1+taken:]
	}
	return nil
}

func (comb *combination) addInput(tx *keyspace.Tx, key keyspace.Key) error {
	kind, _ := tx.KindOf(key)
	if kind != value.Set {
		kind = value.SortedSet
	}
	cell, err := tx.Read(key, kind)
	if err != nil {
		return err
	}
	var source zset.Source = zset.Of(cell)
	if kind == value.Set {
		source = plainSet{set.Of(cell)}
	}
	comb.env, comb.inputs = cell.Env, append(comb.inputs, zset.Input{Source: source, Weight: 1})
	return nil
}

// takeOption returns how many of the words after an option belong to it.
func (comb *combination) takeOption(option []byte, args [][]byte) (taken int, err error) {
	weighs := comb.op != difference && comb.use != counted
	switch {
	case weighs && len(args) >= len(comb.inputs) && command.Is(option, "WEIGHTS"):
		return len(comb.inputs), comb.parseWeights(args)
	case weighs && len(args) > 0 && command.Is(option, "AGGREGATE"):
		comb.aggregate, err = parseAggregate(args[0])
		return 1, err
	case comb.use == listed && command.Is(option, "WITHSCORES"):
		comb.withScores = true
		return 0, nil
	case comb.use == counted && len(args) > 0 && command.Is(option, "LIMIT"):
		var ok bool
		if comb.limit, ok = num.ParseInt(args[0]); !ok || comb.limit < 0 {
			return 0, resp.Error("ERR LIMIT can't be negative")
		}
		return 1, nil
	}
	return 0, command.ErrSyntax
}

func (comb *combination) parseWeights(args [][]byte) error {
	for i := range comb.inputs {
		var ok bool
		if comb.inputs[i].Weight, ok = num.ParseFloat(args[i]); !ok {
			return resp.Error("ERR weight value is not a float")
		}
	}
	return nil
}

func parseAggregate(arg []byte) (zset.Aggregate, error) {
	for aggregate, keyword := range [...]string{zset.Sum: "SUM", zset.Min: "MIN", zset.Max: "MAX", zset.Count: "COUNT"} {
		if command.Is(arg, keyword) {
			return zset.Aggregate(aggregate), nil
		}
	}
	return 0, command.ErrSyntax
}

func (comb *combination) result() *zset.Builder {
	switch comb.op {
	case union:
		return zset.Union(comb.env, comb.inputs, comb.aggregate)
	case intersection:
		return zset.Collect(zset.Intersection(comb.env, comb.inputs, comb.aggregate))
	default:
		return zset.Collect(zset.Difference(comb.env, comb.inputs))
	}
}

// A plainSet is an input whose members all have the score 1.
type plainSet struct{ set.Set }

func (s plainSet) Score(name []byte) (float64, bool) { return 1, s.Contains(name) }

func (s plainSet) Members() iter.Seq2[[]byte, float64] {
	return func(yield func([]byte, float64) bool) {
		for name := range s.All() {
			if !yield(name, 1) {
				return
			}
		}
	}
}
