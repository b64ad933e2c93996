// Package geocmd declares the commands of the group "geo".
package geocmd

import "github.com/sorrel-db/sorrel/internal/command"

// Family returns the commands.
func Family() command.Family { return command.Family{Group: "geo"} }
