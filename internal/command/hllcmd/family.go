// Package hllcmd declares the commands of the group "hyperloglog".
package hllcmd

import "github.com/sorrel-db/sorrel/internal/command"

// Family returns the commands.
func Family() command.Family { return command.Family{Group: "hyperloglog"} }
