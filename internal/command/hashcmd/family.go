// Package hashcmd has the commands that read and write hashes, and the deadlines of their fields.
//
// A request with several faults gets the error that Redis would give, so the order
// of each handler's checks matters. No handler meets an expired field: the keyspace
// has removed those. A deadline is journalled as a Unix time, and one that has
// already passed as HDEL, so that a replay does not depend on its clock.
package hashcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/hash"
)

// Family returns the hash commands.
func Family() command.Family {
	return command.Family{
		Group: "hash",
		ACL:   command.ACLHash,
		Type:  hash.Type(),
		Specs: []command.Spec{
			hGet, hMGet, hExists, hStrLen, hLen,
			hGetAll, hKeys, hVals, hScan, hRandField,
			hSet, hMSet, hSetNX, hDel, hGetDel,
			hIncrBy, hIncrByFloat,
			hExpire, hPExpire, hExpireAt, hPExpireAt, hPersist,
			hTTL, hPTTL, hExpireTime, hPExpireTime,
			hGetEx, hSetEx,
		},
	}
}

func read(c *command.Call) (hash.Hash, error) {
	cell, err := c.Tx.Read(c.Keys[0], value.Hash)
	return hash.In(cell), err
}

func edit(c *command.Call) (hash.Hash, error) {
	cell, err := c.Tx.Edit(c.Keys[0], value.Hash)
	return hash.In(cell), err
}

func key(flags command.KeyFlags) []command.KeySpec { return []command.KeySpec{command.KeyAt(1, flags)} }
