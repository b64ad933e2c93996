// Package dumpcmd has the commands that move one key's value in the format of a snapshot.
package dumpcmd

import "github.com/sorrel-db/sorrel/internal/command"

// Family returns the commands.
func Family() command.Family {
	return command.Family{Group: "generic", ACL: command.ACLKeyspace, Specs: []command.Spec{dump(), restore, migrate}}
}
