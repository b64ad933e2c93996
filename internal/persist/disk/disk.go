// Package disk is the little of a file system that persistence needs.
//
// It is an interface so that tests can put a disk in its place that fills up,
// fails, and forgets whatever was not synced. A file's bytes survive a power cut
// once the file is synced, and its name once the folder is.
package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"

	"github.com/gofrs/flock"
)

// ErrLocked is the cause when another server holds a lock.
var ErrLocked = errors.New("another server is using it")

// An FS is a file system. It is safe for concurrent use.
type FS interface {
	Open(path string) (*Reader, error)
	// Create makes an empty file, in place of any that has the name.
	Create(path string) (File, error)
	// Append cuts a file back to a size, and opens it to write from there.
	Append(path string, size int64) (File, error)
	Rename(from, to string) error
	Remove(path string) error
	Mkdir(path string) error
	// List returns the names in a folder, sorted.
	List(dir string) ([]string, error)
	SyncDir(dir string) error
	// Lock keeps others from locking a path until the result is closed or the process ends.
	Lock(path string) (io.Closer, error)
}

// A File is open for writing. Sync may run beside Write.
type File interface {
	io.WriteCloser
	Sync() error
}

// A Reader is a file that is open for reading, up to the size that it had then.
type Reader struct {
	*io.SectionReader
	// Close cannot fail in a way that matters, since nothing was written.
	Close func()
}

const fileMode, dirMode = 0o644, 0o755

// System is the machine's file system.
type System struct{}

// Open implements [FS].
func (System) Open(path string) (*Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = &fs.PathError{Op: "open", Path: path, Err: errors.New("not a regular file")}
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Reader{io.NewSectionReader(readOnce{file}, 0, info.Size()), func() { _ = file.Close() }}, nil
}

// A readOnce takes a long file out of the system's cache as it goes, so that the same pages serve for the rest.
type readOnce struct{ file *os.File }

func (r readOnce) ReadAt(b []byte, at int64) (int, error) {
	if at/syncEvery != (at+int64(len(b)))/syncEvery && at > 0 {
		uncache(r.file, at)
	}
	return r.file.ReadAt(b, at)
}

// Create implements [FS].
func (System) Create(path string) (File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, fileMode)
}

// Append implements [FS].
func (System) Append(path string, size int64) (File, error) {
	if err := os.Truncate(path, size); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND, fileMode)
}

// Rename implements [FS].
func (System) Rename(from, to string) error { return os.Rename(from, to) }

// Remove implements [FS].
func (System) Remove(path string) error { return os.Remove(path) }

// Mkdir implements [FS].
func (System) Mkdir(path string) error { return os.Mkdir(path, dirMode) }

// List implements [FS].
func (System) List(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

// SyncDir implements [FS].
func (System) SyncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // a folder cannot be opened for that
	}
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// Lock implements [FS].
func (System) Lock(path string) (io.Closer, error) {
	lock := flock.New(path, flock.SetPermissions(fileMode))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = &fs.PathError{Op: "lock", Path: path, Err: ErrLocked}
	}
	return lock, err
}

// Cause returns an error without its path, which is not a client's business.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
