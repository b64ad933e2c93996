package bitmapcmd

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value/bitmap"
)

const errNotSources = resp.Error("ERR BITOP NOT must be called with a single source key.")

var operationNames = [...]string{
	bitmap.And: "AND", bitmap.Or: "OR", bitmap.Xor: "XOR", bitmap.Not: "NOT",
	bitmap.Diff: "DIFF", bitmap.Diff1: "DIFF1", bitmap.AndOr: "ANDOR", bitmap.One: "ONE",
}

var bitOp = command.Spec{
	Name:  "BITOP",
	Arity: command.AtLeast(4),
	Flags: command.Write | command.DenyOOM,
	Keys: []command.KeySpec{
		command.KeyAt(2, command.OW|command.Update),
		command.KeysFrom(3, 1, command.RO|command.Access),
	},
	Doc: command.Doc{
		Summary:    "Combines strings bit by bit, and stores the result.",
		Syntax:     "<AND|OR|XOR|NOT|DIFF|DIFF1|ANDOR|ONE> destkey:key key...",
		Complexity: "O(N*M) for N sources of up to M bytes",
		Since:      "2.6.0",
	},
	Run: runBitOp,
}

func runBitOp(c *command.Call) error {
	destination, sourceKeys := c.Keys[0], c.Keys[1:]
	op, err := parseOperation(c.Args[1], len(sourceKeys))
	if err != nil {
		return err
	}
	sources, length := command.Room[[]byte](len(sourceKeys)), 0
	for _, key := range sourceKeys {
		value, _, err := c.Tx.String(key)
		if err != nil {
			return err
		}
		c.Tx.Spend(len(value))
		sources, length = append(sources, value), max(length, len(value))
	}
	if length == 0 {
		c.Tx.Delete(destination)
	} else {
		c.Tx.BuildString(destination, length, func(result []byte) { bitmap.Combine(op, result, sources) })
		c.Tx.Announce(notify.Set, destination)
	}
	c.Out.Int(int64(length))
	return nil
}

// parseOperation also checks that the operation takes so many sources.
func parseOperation(word []byte, sources int) (bitmap.Op, error) {
	i := slices.IndexFunc(operationNames[:], func(name string) bool { return command.Is(word, name) })
	if i < 0 {
		return 0, command.ErrSyntax
	}
	op := bitmap.Op(i)
	switch {
	case op == bitmap.Not && sources > 1:
		return op, errNotSources
	case (op == bitmap.Diff || op == bitmap.Diff1 || op == bitmap.AndOr) && sources < 2:
		return op, resp.Errorf("ERR BITOP %s must be called with at least two source keys.", operationNames[op])
	}
	return op, nil
}
