// Package listcmd declares the commands of the group "list".
package listcmd

import "github.com/sorrel-db/sorrel/internal/command"

// Family returns the commands.
func Family() command.Family { return command.Family{Group: "list"} }
