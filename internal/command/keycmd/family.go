// Package keycmd has the commands that work on keys of any type, and on whole databases.
//
// None of them knows how a value is stored, so a new type of value needs no change here.
// Those that only ask about a key inspect it, which does not count as a use for eviction.
package keycmd

import "github.com/sorrel-db/sorrel/internal/command"

// Family returns the commands on keys.
func Family() command.Family {
	specs := []command.Spec{
		del, unlink, exists, touch, typeOf,
		rename, renameNX, copyKey, move,
		expire, pExpire, expireAt, pExpireAt, persist,
		ttl, pTTL, expireTime, pExpireTime,
		keys, scan, randomKey,
	}
	// The category cannot be the family's, since OBJECT itself is not in it.
	return command.Family{Group: "generic", Specs: append(inKeyspaceCategory(specs), object())}
}

func inKeyspaceCategory(specs []command.Spec) []command.Spec {
	for i := range specs {
		specs[i].ACL |= command.ACLKeyspace
	}
	return specs
}

// DatabaseFamily returns the commands on whole databases.
func DatabaseFamily() command.Family {
	return command.Family{
		Group: "server",
		ACL:   command.ACLKeyspace,
		Specs: []command.Spec{dbSize, flushDB, flushAll, swapDB},
	}
}
