// Package setcmd has the commands of sets.
//
// A request with several faults gets the error that Redis would give, so the
// order of each handler's checks matters.
package setcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/set"
)

// Family returns the set commands.
func Family() command.Family {
	return command.Family{
		Group: "set",
		ACL:   command.ACLSet,
		Type:  set.Type(),
		Specs: []command.Spec{
			sAdd, sRem, sMove,
			sCard, sIsMember, sMIsMember, sMembers, sScan,
			sPop, sRandMember,
			sInter, sInterCard, sInterStore, sUnion, sUnionStore, sDiff, sDiffStore,
		},
	}
}

const anyOrder = "nondeterministic_output_order"

func read(c *command.Call, k keyspace.Key) (set.Set, error) {
	cell, err := c.Tx.Read(k, value.Set)
	return set.Of(cell), err
}

func edit(c *command.Call, k keyspace.Key) (set.Set, error) {
	cell, err := c.Tx.Edit(k, value.Set)
	return set.Of(cell), err
}
