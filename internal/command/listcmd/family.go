// Package listcmd has the commands that work on lists, and those that wait for an element.
//
// A request with several faults gets the error that Redis would give, so the order of each
// handler's checks matters. A command that can block is journalled as one that cannot.
package listcmd

import (
	"math"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/list"
)

// Family returns the list commands.
func Family() command.Family {
	return command.Family{
		Group: "list",
		ACL:   command.ACLList,
		Type:  list.Type(),
		Specs: []command.Spec{
			lPush, rPush, lPushX, rPushX,
			lPop, rPop, lMPop, bLPop, bRPop, bLMPop,
			lMove, rPopLPush, bLMove, bRPopLPush,
			lLen, lIndex, lRange, lPos,
			lSet, lInsert, lRem, lTrim,
		},
	}
}

// What commands do to a key.
const (
	reads  = command.RO | command.Access
	adds   = command.RW | command.Insert
	takes  = command.RW | command.Access | command.Delete
	prunes = command.RW | command.Delete
)

func firstKey(flags command.KeyFlags) []command.KeySpec {
	return []command.KeySpec{command.KeyAt(1, flags)}
}

// read opens the first key's list, which is empty if the key does not exist.
func read(c *command.Call) (list.List, error) {
	cell, err := c.Tx.Read(c.Keys[0], value.List)
	return list.Of(cell), err
}

func edit(c *command.Call, key keyspace.Key) (list.List, error) {
	cell, err := c.Tx.Edit(key, value.List)
	return list.Of(cell), err
}

// parseDirected parses a number whose sign says which end to start from.
func parseDirected(arg []byte) (n int, from list.End, err error) {
	signed, err := command.Int(arg)
	switch {
	case signed == math.MinInt64:
		return 0, from, resp.Errorf("ERR value is out of range, value must between %d and %d", -math.MaxInt64, math.MaxInt64)
	case signed < 0:
		return int(-signed), list.Right, nil
	}
	return int(signed), list.Left, err
}

// unlimitedIfZero returns the limit that a count stands for.
func unlimitedIfZero(count int) int {
	if count == 0 {
		return math.MaxInt
	}
	return count
}
