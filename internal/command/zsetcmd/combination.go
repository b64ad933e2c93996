package zsetcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value"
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
	sets       *zset.Combiner
	inputs     int
	aggregate  zset.Aggregate
	withScores bool
	limit      int // 0 is none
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
	comb.env, comb.sets = cell.Env, zset.CombinerOf(cell.Env)
	comb.sets.Add(cell, kind)
	comb.inputs++
	return nil
}

func (comb *combination) close() {
	if comb.sets != nil {
		comb.sets.Reset()
	}
}

// takeOption returns how many of the words after an option belong to it.
func (comb *combination) takeOption(option []byte, args [][]byte) (taken int, err error) {
	weighs := comb.op != difference && comb.use != counted
	switch {
	case weighs && len(args) >= comb.inputs && command.Is(option, "WEIGHTS"):
		return comb.inputs, comb.parseWeights(args)
	case weighs && len(args) > 0 && command.Is(option, "AGGREGATE"):
		comb.aggregate, err = parseAggregate(args[0])
		return 1, err
	case comb.use == listed && command.Is(option, "WITHSCORES"):
		comb.withScores = true
		return 0, nil
	case comb.use == counted && len(args) > 0 && command.Is(option, "LIMIT"):
		comb.limit, err = command.CountLimit(args[0])
		return 1, err
	}
	return 0, command.ErrSyntax
}

func (comb *combination) parseWeights(args [][]byte) error {
	for i := range comb.inputs {
		weight, ok := num.ParseFloat(args[i])
		if !ok {
			return resp.Error("ERR weight value is not a float")
		}
		comb.sets.Weigh(i, weight)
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
		return comb.sets.Union(comb.aggregate)
	case intersection:
		return comb.sets.Intersection(comb.aggregate)
	default:
		return comb.sets.Difference()
	}
}
