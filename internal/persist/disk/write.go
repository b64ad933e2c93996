package disk

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
)

// syncEvery is how much of a long file is written between syncs. One sync of
// gigabytes would keep the disk from the append-only file for seconds.
const syncEvery = 16 << 20

// WriteFile makes a file and syncs it. If that fails, it leaves none.
func WriteFile(fsys FS, path string, write func(io.Writer) error) error {
	file, err := fsys.Create(path)
	if err != nil {
		return err
	}
	paced := &pacedFile{File: file, idle: make(chan error, 1)}
	paced.idle <- nil
	err = errors.Join(write(paced), <-paced.idle)
	if err == nil {
		err = paced.settle()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, fsys.Remove(path))
	}
	return nil
}

// A pacedFile syncs in the background as it grows.
type pacedFile struct {
	File
	unsynced int
	idle     chan error // holds the last sync's result while none is running
}

func (f *pacedFile) Write(b []byte) (int, error) {
	if f.unsynced += len(b); f.unsynced >= syncEvery && len(f.idle) > 0 {
		f.unsynced = 0
		failed := <-f.idle
		go func() {
			if failed == nil {
				failed = f.settle()
			}
			f.idle <- failed
		}()
	}
	return f.File.Write(b)
}

// settle syncs the file, and takes it out of the system's cache. There it would push out
// what is read, and count against a container's memory; its pages can now serve the next writes.
func (f *pacedFile) settle() error {
	err := f.Sync()
	if err == nil {
		uncache(f.File, 0)
	}
	return err
}

// Copy writes all that r has to a new file, and syncs it.
func Copy(fsys FS, path string, r io.Reader) error {
	return WriteFile(fsys, path, func(w io.Writer) error {
		_, err := io.Copy(w, r)
		return err
	})
}

// Move renames a file, so that the new name survives a power cut.
func Move(fsys FS, from, to string) error {
	if err := fsys.Rename(from, to); err != nil {
		return err
	}
	return fsys.SyncDir(filepath.Dir(to))
}

// EnsureDir makes a folder that survives a power cut, unless it is there.
func EnsureDir(fsys FS, path string) error {
	if err := fsys.Mkdir(path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return fsys.SyncDir(filepath.Dir(path))
}

// Exists reports whether there is a file at a path.
func Exists(fsys FS, path string) (bool, error) {
	file, err := fsys.Open(path)
	if err == nil {
		file.Close()
	} else if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// Unused returns the first of path-1, path-2 and so on that names nothing.
func Unused(fsys FS, path string) (string, error) {
	names, err := fsys.List(filepath.Dir(path))
	for n := 1; ; n++ {
		if free := fmt.Sprintf("%s-%d", path, n); !slices.Contains(names, filepath.Base(free)) {
			return free, err
		}
	}
}
