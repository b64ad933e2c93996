package scriptcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/script"
)

// These are the [command.Spec.OnlyReads] of the commands that run scripts.

func sourceOnlyReads(_ *command.Server, args [][]byte) bool {
	return script.DeclaredFlags(args[1])&script.NoWrites != 0
}

func cachedOnlyReads(server *command.Server, args [][]byte) bool {
	if len(args[1]) != script.DigestLength {
		return false
	}
	s := server.Scripts.Find(args[1])
	return s != nil && s.Flags&script.NoWrites != 0
}

func functionOnlyReads(server *command.Server, args [][]byte) bool {
	f := server.Scripts.Catalog().Function(args[1])
	return f != nil && f.Flags&script.NoWrites != 0
}
