package persist

import (
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/persist/aof"
	"github.com/sorrel-db/sorrel/internal/persist/disk"
	"github.com/sorrel-db/sorrel/internal/persist/manifest"
)

const (
	lockSuffix  = ".lock"
	keptSuffix  = ".kept"
	tornSuffix  = ".torn"
	savedSuffix = ".saved"
)

// A folder knows where a server's files are.
type folder struct {
	disk disk.FS
	log  *slog.Logger

	dir      string
	dump     string
	single   string // the log, as Redis had it before 7.0
	logDir   string
	prefix   string // of the names in logDir
	manifest string
}

func newFolder(fsys disk.FS, cfg *config.Config, log *slog.Logger) folder {
	logDir := cfg.Path(cfg.AppendDirname)
	return folder{
		disk: fsys, log: log, dir: cfg.Dir, dump: cfg.Path(cfg.DBFilename), single: cfg.Path(cfg.AppendFilename),
		logDir: logDir, prefix: cfg.AppendFilename, manifest: filepath.Join(logDir, cfg.AppendFilename+manifest.Suffix),
	}
}

// draftOf returns where a file is written before it is renamed. The file's lock covers it.
func draftOf(path string) string {
	return filepath.Join(filepath.Dir(path), "temp-"+filepath.Base(path))
}

func (f *folder) inLogDir(name string) string { return filepath.Join(f.logDir, name) }

// parts returns the names of the bases and increments that are there, and the highest number among them.
func (f *folder) parts() (names []string, lastSeq int64, err error) {
	all, err := f.disk.List(f.logDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, 0, nil
	}
	for _, name := range all {
		if seq, ours := manifest.SeqOf(f.prefix, name); ours {
			names, lastSeq = append(names, name), max(lastSeq, seq)
		}
	}
	return names, lastSeq, err
}

// findLog returns the path of the manifest or of the single file, or "" if there is no log.
func (f *folder) findLog() (string, error) {
	for _, path := range []string{f.manifest, f.single} {
		if found, err := disk.Exists(f.disk, path); found || err != nil {
			return path, err
		}
	}
	// A manifest's draft comes before its parts. Parts with neither are a log that has lost its manifest.
	if unfinished, err := disk.Exists(f.disk, draftOf(f.manifest)); unfinished || err != nil {
		return "", err
	}
	names, _, err := f.parts()
	if len(names) == 0 {
		return "", err
	}
	return f.manifest, err
}

// noteSaved records which dump is in place, so that a start can tell it from a restored one. Only that depends on the note.
func (f *folder) noteSaved(at position) {
	if err := disk.Copy(f.disk, f.inLogDir(f.prefix+savedSuffix), strings.NewReader(at.String())); err != nil {
		f.log.Warn("Cannot note which snapshot was saved last", "error", err)
	}
}

// lastSaved returns what noteSaved was last given, or no position.
func (f *folder) lastSaved() position {
	note, err := f.disk.Open(f.inLogDir(f.prefix + savedSuffix))
	if err != nil {
		return position{}
	}
	defer note.Close()
	text, _ := io.ReadAll(note) // part of a note is no position, or an earlier one
	return parsePosition(string(text))
}

// keepCopy copies a file from an offset on, and returns the copy's name.
func (f *folder) keepCopy(file aof.Part, suffix string, from int64) (string, error) {
	kept, err := disk.Unused(f.disk, file.Path+suffix)
	if err != nil {
		return "", err
	}
	return kept, disk.Copy(f.disk, kept, io.NewSectionReader(file, from, file.Size()-from))
}

// remove deletes files that nothing needs. If one stays, it only takes room.
func (f *folder) remove(paths ...string) {
	for _, path := range paths {
		if err := f.disk.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			f.log.Warn("Cannot remove a file that is no longer needed", "error", err)
		}
	}
}

// prune removes the parts that the manifest does not list.
func (f *folder) prune(listed manifest.Manifest) {
	names, _, err := f.parts()
	if err != nil {
		f.log.Warn("Cannot look for files that are no longer needed", "error", err)
	}
	for _, name := range slices.DeleteFunc(names, listed.Has) {
		f.remove(f.inLogDir(name))
	}
}

// setAside renames a file, if it is there, so that it is neither loaded nor overwritten.
func (f *folder) setAside(path string) error {
	if found, err := disk.Exists(f.disk, path); !found {
		return err
	}
	kept, err := disk.Unused(f.disk, path+keptSuffix)
	if err != nil {
		return err
	}
	f.log.Warn("Setting a file aside; delete it when you no longer need it", "from", path, "to", kept)
	return disk.Move(f.disk, path, kept)
}

// setLogAside moves any log out of the way. The manifest goes last, so that a crash leaves a log that is plainly not whole.
func (f *folder) setLogAside() error {
	names, _, err := f.parts()
	if err != nil {
		return err
	}
	found, err := disk.Exists(f.disk, f.manifest)
	if err != nil {
		return err
	}
	if found {
		names = append(names, filepath.Base(f.manifest))
	}
	if len(names) > 0 {
		if err := f.moveToKept(names); err != nil {
			return err
		}
	}
	return f.setAside(f.single)
}

func (f *folder) moveToKept(names []string) error {
	kept, err := disk.Unused(f.disk, f.logDir+keptSuffix)
	if err != nil {
		return err
	}
	f.log.Warn("Setting an append-only file aside; delete it when you no longer need it", "from", f.logDir, "to", kept)
	if err := disk.EnsureDir(f.disk, kept); err != nil {
		return err
	}
	for _, name := range names {
		if err := disk.Move(f.disk, f.inLogDir(name), filepath.Join(kept, name)); err != nil {
			return err
		}
	}
	return f.disk.SyncDir(f.logDir)
}
