// Package zsetcmd has the commands of sorted sets.
//
// A request with several faults gets the error that Redis would give, so the order of each
// handler's checks matters. Scores are doubles, whose sums are the same on every
// machine, so only the pops, which may have blocked, are restated for the journal.
package zsetcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/zset"
)

// Family returns the sorted-set commands.
func Family() command.Family {
	return command.Family{
		Group: "sorted-set",
		ACL:   command.ACLSortedSet,
		Type:  zset.Type(),
		Specs: []command.Spec{
			zAdd, zIncrBy, zRem,
			zCard, zScore, zMScore, zRank, zRevRank, zRandMember, zScan,
			zRange, zRangeStore, zRevRange, zRangeByScore, zRevRangeByScore, zRangeByLex, zRevRangeByLex,
			zCount, zLexCount, zRemRangeByRank, zRemRangeByScore, zRemRangeByLex,
			zPopMin, zPopMax, zMPop, bzPopMin, bzPopMax, bzMPop,
			zUnion, zUnionStore, zInter, zInterStore, zInterCard, zDiff, zDiffStore,
		},
	}
}

// read opens a key's sorted set, which is empty if the key does not exist.
func read(c *command.Call, key keyspace.Key) (zset.Set, error) {
	cell, err := c.Tx.Read(key, value.SortedSet)
	return zset.Of(cell), err
}

// edit is read for a set that is to be changed or created.
func edit(c *command.Call, key keyspace.Key) (zset.Set, error) {
	cell, err := c.Tx.Edit(key, value.SortedSet)
	return zset.Of(cell), err
}

// store puts a result in the place of the call's first key, and replies with its size.
func store(c *command.Call, result *zset.Builder, event notify.Event) {
	result.Store(c.Tx.Replace(c.Keys[0], value.SortedSet))
	c.Tally(result.Len(), event)
}
