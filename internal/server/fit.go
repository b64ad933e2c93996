package server

import (
	"cmp"
	"fmt"
	"log/slog"
	"math"

	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/system"
)

// Descriptors that clients must leave, so that a full server can still save: for
// listeners, files and the HTTP port's connections, and for each event loop.
const reservedFiles, filesPerLoop = 64, 2

// busFiles are left for a cluster's bus, which has up to four links for each node, so that clients cannot cut it off.
const busFiles = 1024

// clientRoom returns how many clients the limit on open files leaves room for.
func (s *Server) clientRoom() int {
	files := int(cmp.Or(system.OpenFiles(), math.MaxInt64))
	if s.node != nil {
		files -= min(files/4, busFiles)
	}
	return files - reservedFiles - len(s.lanes)*filesPerLoop
}

// fitToSystem lowers maxclients if it must, and warns of a maxmemory that cannot be reached. The Config is not yet in use.
func (s *Server) fitToSystem(cfg *config.Config) error {
	room := s.clientRoom()
	if room < 1 {
		return fmt.Errorf("the limit of %d open files leaves none for clients; raise it with ulimit -n", system.OpenFiles())
	}
	if cfg.MaxClients > room {
		s.shared.Log.Warn("Lowering maxclients to fit the limit on open files; raise that with ulimit -n",
			"asked", cfg.MaxClients, "maxclients", room, "open_files", system.OpenFiles())
		cfg.MaxClients = room
	}
	if cfg.MaxMemory > 0 {
		warnOfMemory(s.shared.Log, cfg.MaxMemory, cmp.Or(system.ContainerMemory(), system.TotalMemory()))
	}
	return nil
}

func warnOfMemory(log *slog.Logger, maxMemory, available int64) {
	if available > 0 && maxMemory >= available {
		log.Warn("The system would end the process before it reached maxmemory: the container or the machine has no more than that",
			"maxmemory", maxMemory, "available", available)
	}
}
