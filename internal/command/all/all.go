// Package all gathers the families of commands.
package all

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/command/bitmapcmd"
	"github.com/sorrel-db/sorrel/internal/command/conncmd"
	"github.com/sorrel-db/sorrel/internal/command/keycmd"
	"github.com/sorrel-db/sorrel/internal/command/servercmd"
	"github.com/sorrel-db/sorrel/internal/command/stringcmd"
)

// Commands returns a registry of every command.
func Commands() *command.Registry {
	return command.NewRegistry(append(servercmd.Families(),
		conncmd.Family(),
		keycmd.Family(),
		keycmd.DatabaseFamily(),
		stringcmd.Family(),
		bitmapcmd.Family(),
	)...)
}
