package server

import (
	"context"
	"io"
	"strings"
	"sync"

	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/cluster/migration"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/command/all"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/slot"
)

// newMigrations returns nil unless the server is a cluster's node.
func (s *Server) newMigrations() *migration.Manager {
	if s.shared.Cluster == nil {
		return nil
	}
	return migration.New(s.shared.Cluster, migrationHost{s, sync.OnceValue(all.Commands)})
}

// A migrationHost is the server, as a [migration.Host].
type migrationHost struct {
	*Server
	stock func() *command.Registry // as the journal names them
}

func (h migrationHost) ExportSlots(ctx context.Context, slots slot.Set, sink func(context.Context) io.Writer, atCut func()) error {
	return h.shared.Persistence.ExportSlots(ctx, slots, sink, atCut)
}

func (h migrationHost) Describe(args [][]byte, keys []keyspace.Key) (string, []keyspace.Key) {
	spec := h.stock().Resolve(args)
	if spec == nil {
		return "", keys
	}
	name, _, _ := strings.Cut(spec.FullName(), "|")
	return name, spec.AppendKeys(keys, h.shared.Keyspace, args)
}

func (h migrationHost) NewApplier() migration.Applier {
	return newApplier(h.Server, client.Identity{FD: -1}, 0)
}

// FillSlot implements [migration.Applier].
func (a *applier) FillSlot(keys []keyspace.Key, fillings []keyspace.Filling) (err error) {
	defer a.survive(&err)
	tx := a.call.Tx
	a.call.Server.Keyspace.Tick()
	tx.Request = keyspace.Request{Keys: keys, Writes: true}
	tx.Begin()
	tx.FillSlot(fillings)
	tx.End()
	tx.TallyChanges()
	return nil
}

func (h migrationHost) RefreshDump() { h.shared.Persistence.RefreshDump() }

func (h migrationHost) Sync() error {
	if h.writer == nil {
		return nil
	}
	return h.writer.Sync()
}
