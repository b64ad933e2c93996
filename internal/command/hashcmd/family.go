// Package hashcmd declares the commands of the group "hash".
package hashcmd

import "github.com/sorrel-db/sorrel/internal/command"

// Family returns the commands.
func Family() command.Family { return command.Family{Group: "hash"} }
