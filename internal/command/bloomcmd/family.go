// Package bloomcmd declares the commands of the group "bf".
package bloomcmd

import "github.com/sorrel-db/sorrel/internal/command"

// Family returns the commands.
func Family() command.Family { return command.Family{Group: "bf"} }
