package persist

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/persist/aof"
	"github.com/sorrel-db/sorrel/internal/persist/disk"
	"github.com/sorrel-db/sorrel/internal/persist/manifest"
)

// A Loader is a server's part in loading.
type Loader struct {
	// Apply runs commands from the log. Its error names the offset of the one that failed.
	Apply func([]aof.Command) error
	// Lengthy is called once, if the load turns out long enough for clients to be told of it.
	Lengthy func()
}

// A startUp chooses the files to start from, and loads them.
type startUp struct {
	*Manager
	Loader
	ctx      context.Context
	cfg      *config.Config
	dumpFile *disk.Reader // nil if there is none
	ownDump  bool         // Sorrel wrote it
	// The facts about replication in the dump, and those of the data that was loaded.
	dumpFacts, facts map[string]string
}

// Load fills the keyspace from the disk, and makes the log ready for writes. Until it returns no command may write.
func (m *Manager) Load(ctx context.Context, loader Loader) error {
	if m.Disk != nil {
		resume := m.Keyspace.PauseSweeping()
		s := startUp{Manager: m, Loader: loader, ctx: ctx, cfg: m.Config.Current()}
		if err := s.run(); err != nil {
			return err
		}
		m.Replication.Resume(s.facts)
		resume()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.phase == starting {
		m.phase = serving
	}
	m.savedChanges = m.Keyspace.Changes()
	if !m.Config.Current().Sentinel.Enabled {
		m.Log.Info(m.exposure())
	}
	return nil
}

// exposure says what a crash would lose.
func (m *Manager) exposure() string {
	switch cfg := m.Config.Current(); {
	case !cfg.AppendOnly && len(cfg.Save) == 0:
		return "Data is kept in memory only: a crash or a stop loses every write that SAVE has not saved"
	case !cfg.AppendOnly:
		return "The append-only file is off: a crash loses every write since the last snapshot"
	case cfg.AppendFsync == config.FsyncAlways:
		return "The append-only file is on: neither a crash nor a power cut loses an acknowledged write"
	case cfg.AppendFsync == config.FsyncNever:
		return "The append-only file is on: a crash loses no acknowledged write, and a power cut whatever the system had yet to write"
	}
	return "The append-only file is on: a crash loses no acknowledged write, and a power cut about the last second"
}

func (s *startUp) run() error {
	if err := s.lockFiles(); errors.Is(err, disk.ErrLocked) {
		return fmt.Errorf("%w; give each server a dir of its own", err)
	} else if err != nil {
		return fmt.Errorf(`cannot keep data in this folder; choose another with --dir, or keep none with --save "": %w`, err)
	}
	if err := s.openDump(); err != nil {
		return err
	}
	if s.dumpFile != nil {
		defer s.dumpFile.Close()
	}
	logPath, err := s.folder.findLog()
	if err != nil {
		return err
	}
	switch from := s.cfg.LoadFrom; {
	case from == config.LoadRDB && s.dumpFile == nil:
		return fmt.Errorf("load-from is rdb, but there is no %s", s.folder.dump)
	case from == config.LoadAOF && (logPath == "" || !s.cfg.AppendOnly):
		return fmt.Errorf("load-from aof needs appendonly yes, and %s", s.folder.manifest)
	case logPath != "" && !s.cfg.AppendOnly && !s.cfg.AppendOnlyGiven:
		return fmt.Errorf(`save "" asks for a server that keeps no data, but there is %s: `+
			"start with --appendonly yes to load it, or --appendonly no to leave it alone", logPath)
	case logPath != "" && !s.cfg.AppendOnly:
		s.Log.Warn("The append-only file is not loaded, since appendonly is no", "path", logPath)
		err = s.loadDump("appendonly is no")
	case logPath == "":
		err = s.loadDump("there is no append-only file")
	case from == config.LoadRDB:
		s.Log.Warn("Leave load-from out of the next start, or that one too will go back to the snapshot")
		err = s.loadDump("load-from is rdb")
	default:
		err = s.startFromLog(logPath)
	}
	if err != nil || !s.cfg.AppendOnly || s.logging.Load() {
		return err
	}
	if err := s.writeLog(s.ctx); err != nil {
		return fmt.Errorf("cannot create the append-only file: %w", err)
	}
	return nil
}

// lockFiles takes only what will be written, so that a pure cache leaves no trace.
func (s *startUp) lockFiles() error {
	if len(s.cfg.Save) > 0 {
		if err := s.lock(s.folder.dump); err != nil {
			return err
		}
		s.folder.remove(draftOf(s.folder.dump))
	}
	if s.cfg.AppendOnly {
		return s.lockLog()
	}
	return nil
}

func (s *startUp) openDump() (err error) {
	if s.dumpFile, err = s.Disk.Open(s.folder.dump); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	l := readLabel(s.dumpFile)
	s.dump, s.dumpFacts = l.at, l.replication
	if s.ownDump = s.dump.history != ""; !s.ownDump {
		s.dump, err = fingerprint(s.dumpFile)
	}
	return err
}

func (s *startUp) startFromLog(path string) error {
	log, err := aof.Open(s.Disk, path)
	if err != nil {
		return err
	}
	defer log.Close()
	base, last := readLabel(log.Parts[0].Reader), log.Parts[len(log.Parts)-1]
	end := base.at.plus(log.Size() - log.Parts[0].Size())
	if s.prefersDump(log, base) {
		log.Close()
		return s.loadDump("another server wrote both files, with appendonly off")
	}
	v, err := s.judgeDump(path, base, end) // before the wait for the load
	if err != nil {
		return err
	}
	whole, err := s.loadLog(log, v.why)
	if err != nil {
		return err
	}
	end = end.plus(whole - last.Size())
	s.facts = s.factsAt(end, base)
	v, err = s.judgeDump(path, base, end)
	if err == nil && whole < last.Size() {
		err = s.keepTail(last, whole)
	}
	if err == nil && v.keepDump {
		s.dumpFile.Close()
		s.dump, err = position{}, s.folder.setAside(s.folder.dump)
	}
	if s.ownsLog = true; err != nil || base.at.history == "" || len(log.Manifest) < 2 || v.keepDump {
		return err // a rewrite starts a history for another server's log, and for one that has parted from its dump
	}
	s.origin = end
	s.setSizes(log.Size()-last.Size(), log.Parts[0].Size())
	return s.resume(log.Manifest, whole)
}

// factsAt returns the facts about replication of a snapshot that was made at the end of the log, if there is one.
func (s *startUp) factsAt(end position, base label) map[string]string {
	switch {
	case base.at.history == "":
	case end == s.dump:
		return s.dumpFacts
	case end == base.at:
		return base.replication
	}
	return nil
}

// resume goes on writing to the log's last increment, after its first size bytes.
func (s *startUp) resume(listed manifest.Manifest, size int64) error {
	file, err := s.Disk.Append(filepath.Join(s.folder.logDir, listed[len(listed)-1].Name), size)
	if err != nil {
		return err
	}
	// The last process may have died before it synced the file, or the manifest's new name.
	if err := errors.Join(file.Sync(), s.Disk.SyncDir(s.folder.logDir)); err != nil {
		return errors.Join(err, file.Close())
	}
	s.folder.prune(listed)
	s.writer.Resume(file, size)
	s.Keyspace.StartRecording()
	s.logging.Store(true)
	return nil
}
