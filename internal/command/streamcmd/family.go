// Package streamcmd declares the commands of the group "stream".
package streamcmd

import "github.com/sorrel-db/sorrel/internal/command"

// Family returns the commands.
func Family() command.Family { return command.Family{Group: "stream"} }
