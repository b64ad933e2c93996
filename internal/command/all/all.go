// Package all gathers the families of commands.
package all

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/command/aclcmd"
	"github.com/sorrel-db/sorrel/internal/command/bitmapcmd"
	"github.com/sorrel-db/sorrel/internal/command/bloomcmd"
	"github.com/sorrel-db/sorrel/internal/command/clustercmd"
	"github.com/sorrel-db/sorrel/internal/command/conncmd"
	"github.com/sorrel-db/sorrel/internal/command/debugcmd"
	"github.com/sorrel-db/sorrel/internal/command/delaycmd"
	"github.com/sorrel-db/sorrel/internal/command/delmatchcmd"
	"github.com/sorrel-db/sorrel/internal/command/dumpcmd"
	"github.com/sorrel-db/sorrel/internal/command/failovercmd"
	"github.com/sorrel-db/sorrel/internal/command/geocmd"
	"github.com/sorrel-db/sorrel/internal/command/hashcmd"
	"github.com/sorrel-db/sorrel/internal/command/hllcmd"
	"github.com/sorrel-db/sorrel/internal/command/keycmd"
	"github.com/sorrel-db/sorrel/internal/command/limitcmd"
	"github.com/sorrel-db/sorrel/internal/command/listcmd"
	"github.com/sorrel-db/sorrel/internal/command/lockcmd"
	"github.com/sorrel-db/sorrel/internal/command/multicmd"
	"github.com/sorrel-db/sorrel/internal/command/observecmd"
	"github.com/sorrel-db/sorrel/internal/command/persistcmd"
	"github.com/sorrel-db/sorrel/internal/command/pubsubcmd"
	"github.com/sorrel-db/sorrel/internal/command/replcmd"
	"github.com/sorrel-db/sorrel/internal/command/scriptcmd"
	"github.com/sorrel-db/sorrel/internal/command/servercmd"
	"github.com/sorrel-db/sorrel/internal/command/setcmd"
	"github.com/sorrel-db/sorrel/internal/command/sortcmd"
	"github.com/sorrel-db/sorrel/internal/command/streamcmd"
	"github.com/sorrel-db/sorrel/internal/command/stringcmd"
	"github.com/sorrel-db/sorrel/internal/command/zsetcmd"
)

// Commands returns a registry of every command.
func Commands() *command.Registry {
	return command.NewRegistry(append(slices.Concat(servercmd.Families(), clustercmd.Families(), dumpcmd.Families(), persistcmd.Families()),
		conncmd.Family(),
		aclcmd.Family(),
		replcmd.Family(),
		observecmd.Family(),
		pubsubcmd.Family(),
		keycmd.Family(),
		keycmd.DatabaseFamily(),
		multicmd.Family(),
		debugcmd.Family(),
		scriptcmd.Family(),
		sortcmd.Family(),
		stringcmd.Family(),
		bitmapcmd.Family(),
		bloomcmd.Family(),
		hllcmd.Family(),
		geocmd.Family(),
		streamcmd.Family(),
		zsetcmd.Family(),
		setcmd.Family(),
		hashcmd.Family(),
		listcmd.Family(),
		failovercmd.Family(),
		lockcmd.Family(),
		delaycmd.Family(),
		limitcmd.Family(),
		delmatchcmd.Family(),
	)...)
}
