// Package setcmd declares the commands of the group "set".
package setcmd

import "github.com/sorrel-db/sorrel/internal/command"

// Family returns the commands.
func Family() command.Family { return command.Family{Group: "set"} }
