package persist

import (
	"context"
	"io"
	"strconv"
	"time"

	"github.com/sorrel-db/sorrel/internal/persist/disk"
	"github.com/sorrel-db/sorrel/internal/snapshot"
	"github.com/sorrel-db/sorrel/internal/version"
)

// writeSnapshot makes a synced file, and returns its size. AtCut runs while every shard is held.
func (m *Manager) writeSnapshot(ctx context.Context, path string, atCut func() label) (size int64, err error) {
	cfg := m.Config.Current()
	err = disk.WriteFile(m.Disk, path, func(w io.Writer) error {
		s, err := snapshot.Begin(m.Keyspace, snapshot.Options{
			Dialect: cfg.RDBDialect, Compress: cfg.RDBCompression, Checksum: cfg.RDBChecksum, SpillDir: cfg.Dir,
			KeyDelay: time.Duration(cfg.KeySaveMicros) * time.Microsecond,
			AtCut:    func() snapshot.Header { return m.header(atCut()) },
		})
		if err != nil {
			return err
		}
		m.snapshot.Store(s)
		defer m.snapshot.Store(nil)
		size, err = s.WriteTo(ctx, w)
		return err
	})
	return size, err
}

func (m *Manager) header(l label) snapshot.Header {
	h := snapshot.Header{Aux: []snapshot.Aux{
		{Name: "redis-ver", Value: version.Redis},
		{Name: "sorrel-ver", Value: version.Sorrel},
		{Name: "ctime", Value: strconv.FormatInt(m.Clock.Now().Unix(), 10)},
		{Name: auxPosition, Value: l.at.String()},
	}}
	if l.supersedes.history != "" {
		h.Aux = append(h.Aux, snapshot.Aux{Name: auxSupersedes, Value: l.supersedes.String()})
	}
	for _, source := range m.Libraries() {
		h.Functions = append(h.Functions, []byte(source))
	}
	return h
}
