package persist

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"path/filepath"
	"time"

	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/persist/disk"
	"github.com/sorrel-db/sorrel/internal/persist/manifest"
)

// positionAt returns the position of a cut. Changes go unrecorded while there is no log, so each cut then starts a history.
func (m *Manager) positionAt(cut journal.Offset) position {
	if !m.logging.Load() {
		m.origin = newHistory().plus(-int64(cut))
	}
	return m.origin.plus(int64(cut))
}

func (m *Manager) save(ctx context.Context, j *job) error {
	return m.writeDump(ctx, func() { close(j.cut) })
}

func (m *Manager) writeDump(ctx context.Context, atCut func()) error {
	cfg := m.Config.Current()
	m.followDir(cfg)
	path := cfg.Path(cfg.DBFilename) // CONFIG SET may have renamed it
	began, draft := time.Now(), draftOf(path)
	if err := m.lock(path); err != nil {
		return err
	}
	if path != m.folder.dump {
		defer m.unlock(path)
	}
	var at position
	var changes int64
	size, err := m.writeSnapshot(ctx, draft, func() label {
		at, changes = m.positionAt(m.Journal.End()), m.Keyspace.Changes()
		atCut()
		return label{at: at}
	})
	if err != nil {
		return err
	}
	// A power cut must not leave the dump ahead of the log. If the log has failed, the dump is all the more needed.
	_ = m.writer.Sync()
	if err = ctx.Err(); err == nil {
		err = disk.Move(m.Disk, draft, path)
	}
	if err != nil {
		m.folder.remove(draft)
		return err
	}
	if path == m.folder.dump {
		if m.dump = at; m.logging.Load() {
			m.folder.noteSaved(at)
		}
	}
	m.mu.Lock()
	m.lastSave, m.savedChanges = m.Clock.Now(), changes
	m.mu.Unlock()
	m.Log.Info("Saved a snapshot", "path", path, "bytes", size, "took", time.Since(began).Round(time.Millisecond))
	return nil
}

// followDir moves to the folder that CONFIG SET has named, unless the log is still being written in the old one.
func (m *Manager) followDir(cfg *config.Config) {
	if m.hasMoved(cfg) && !m.logging.Load() {
		for path := range m.locks {
			m.unlock(path)
		}
		m.folder, m.dump, m.ownsLog = newFolder(m.Disk, cfg, m.Log), position{}, false
	}
}

func (m *Manager) hasMoved(cfg *config.Config) bool { return !cfg.HasDir(m.folder.dir) }

func (m *Manager) lockLog() error {
	if err := disk.EnsureDir(m.Disk, m.folder.logDir); err != nil {
		return err
	}
	return m.lock(m.folder.inLogDir(m.folder.prefix))
}

func (m *Manager) rewriteLog(ctx context.Context, _ *job) error {
	began := time.Now()
	m.followDir(m.Config.Current())
	err := m.writeLog(ctx)
	if err == nil {
		m.Log.Info("Rewrote the append-only file", "took", time.Since(began).Round(time.Millisecond))
	}
	return err
}

// writeLog replaces the log with a new base and the changes that follow it, and goes on writing to that.
// If appendonly is off, the next job switches the log off again.
func (m *Manager) writeLog(ctx context.Context) error {
	f := &m.folder
	next, err := m.draftManifest()
	if err != nil {
		return err
	}
	base, increment := f.inLogDir(next[0].Name), f.inLogDir(next[1].Name)
	file, err := m.Disk.Create(increment)
	if err != nil {
		return err
	}
	size, err := m.writeSnapshot(ctx, base, func() label {
		m.Keyspace.StartRecording()
		return label{at: m.positionAt(m.writer.Branch(file)), supersedes: m.dump}
	})
	if err == nil {
		err = cmp.Or(ctx.Err(), m.Disk.SyncDir(f.logDir))
	}
	mayBeListed := false
	if err == nil {
		err = m.writer.Switch(func() error {
			mayBeListed = true
			return disk.Move(m.Disk, draftOf(f.manifest), f.manifest)
		})
	}
	if err != nil {
		m.abandon(file)
		if !mayBeListed {
			f.remove(base, increment)
		}
		return err
	}
	m.logging.Store(true)
	m.setSizes(size, size+m.writer.Size())
	f.prune(next)
	return f.setAside(f.single)
}

// draftManifest makes way for a new base and increment, and names them.
func (m *Manager) draftManifest() (manifest.Manifest, error) {
	f := &m.folder
	if err := m.lockLog(); err != nil {
		return nil, err
	}
	if !m.ownsLog {
		if err := f.setLogAside(); err != nil {
			return nil, err
		}
		m.ownsLog = true
	}
	_, seq, err := f.parts()
	if err != nil {
		return nil, err
	}
	next := manifest.New(f.prefix, seq+1)
	if err := disk.Copy(m.Disk, draftOf(f.manifest), bytes.NewReader(next.Bytes())); err != nil {
		return nil, err
	}
	return next, m.Disk.SyncDir(filepath.Dir(f.manifest))
}

func (m *Manager) abandon(increment io.Closer) {
	m.writer.Abandon()
	_ = increment.Close() // nothing depends on it
	if !m.logging.Load() {
		m.Keyspace.StopRecording()
		_ = m.writer.Detach() // it has no file, and only forgets the failure
	}
}

func (m *Manager) setSizes(sealed, rewritten int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sealedSize, m.rewrittenSize = sealed, rewritten
}

func (m *Manager) switchOff(context.Context, *job) error {
	err := m.detachLog()
	m.Log.Info(m.exposure())
	return err
}

func (m *Manager) detachLog() error {
	m.logging.Store(false)
	m.Keyspace.StopRecording()
	return m.writer.Detach()
}
