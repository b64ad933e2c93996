// Package zsetcmd declares the commands of the group "sorted-set".
package zsetcmd

import "github.com/sorrel-db/sorrel/internal/command"

// Family returns the commands.
func Family() command.Family { return command.Family{Group: "sorted-set"} }
