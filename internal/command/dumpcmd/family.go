// Package dumpcmd has the commands that move one key's value in the format of a snapshot.
package dumpcmd

import "github.com/sorrel-db/sorrel/internal/command"

// Families returns the commands.
func Families() []command.Family {
	r := newRestorer()
	return []command.Family{
		{Group: "generic", ACL: command.ACLKeyspace, Specs: []command.Spec{dump(), r.restore(), migrate}},
		{Group: "server", ACL: command.ACLKeyspace, Specs: []command.Spec{r.restoreAsking()}},
	}
}
