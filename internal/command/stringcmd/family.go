// Package stringcmd has the commands that read and write strings, as bytes or as numbers.
//
// A request with several faults gets the error that Redis would give, so the order
// of each handler's checks matters. Values are borrowed from the keyspace: a handler
// that replies with an old value writes it to the client before it replaces it.
package stringcmd

import "github.com/sorrel-db/sorrel/internal/command"

// Family returns the string commands.
func Family() command.Family {
	return command.Family{
		Group: "string",
		ACL:   command.ACLString,
		Specs: []command.Spec{
			get, mGet, getEx, getDel, strLen,
			set, setNX, setEx, pSetEx, getSet,
			mSet, mSetNX, mSetEx,
			delEx, digest,
			appendTo, getRange, substr, setRange,
			incr, decr, incrBy, decrBy, incrByFloat, incrEx,
			longestCommon,
		},
	}
}
