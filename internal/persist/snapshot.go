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
	err = disk.WriteFile(m.Disk, path, func(w io.Writer) error {
		size, err = m.streamSnapshot(ctx, w, atCut)
		return err
	})
	return size, err
}

func (m *Manager) streamSnapshot(ctx context.Context, w io.Writer, atCut func() label) (int64, error) {
	cfg := m.Config.Current()
	return m.stream(ctx, w, snapshot.Options{
		Dialect: cfg.RDBDialect, Compress: cfg.RDBCompression, Checksum: cfg.RDBChecksum,
		AtCut: func() snapshot.Header { return m.header(atCut()) },
	})
}

func (m *Manager) stream(ctx context.Context, w io.Writer, opts snapshot.Options) (int64, error) {
	opts.SpillDir, opts.KeyDelay = m.SpillDir(), time.Duration(m.Config.Current().KeySaveMicros)*time.Microsecond
	release := m.Replication.Steady()
	s, err := snapshot.Begin(m.Keyspace, opts)
	if release(); err != nil {
		return 0, err
	}
	m.snapshot.Store(s)
	defer m.snapshot.Store(nil)
	return s.WriteTo(ctx, w)
}

// SpillDir returns the folder for temporary files. Without a disk it is "", which stands for the system's.
func (m *Manager) SpillDir() string {
	if m.Disk == nil {
		return ""
	}
	return m.Config.Current().Dir
}

func (m *Manager) header(l label) snapshot.Header {
	h := snapshot.Header{Aux: []snapshot.Aux{
		{Name: "redis-ver", Value: version.Redis},
		{Name: "sorrel-ver", Value: version.Sorrel},
		{Name: "ctime", Value: strconv.FormatInt(m.Clock.Now().Unix(), 10)},
	}}
	if h.Aux = append(h.Aux, m.Replication.Facts()...); l.at.history != "" {
		h.Aux = append(h.Aux, snapshot.Aux{Name: auxPosition, Value: l.at.String()})
	}
	if l.supersedes.history != "" {
		h.Aux = append(h.Aux, snapshot.Aux{Name: auxSupersedes, Value: l.supersedes.String()})
	}
	h.Functions = m.functions()
	return h
}

func (m *Manager) functions() (sources [][]byte) {
	for _, source := range m.Libraries() {
		sources = append(sources, []byte(source))
	}
	return sources
}
