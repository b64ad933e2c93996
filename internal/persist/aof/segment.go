package aof

import (
	"cmp"
	"errors"

	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/persist/disk"
)

// The methods here change the writer's files. Their callers take turns.
//
// During a rewrite the journal goes both to the file that the manifest names and
// to the one that will follow the new base. So the manifest changes once, either
// version of it is complete, and no write waits for the change. Moving to the new
// file at the cut would save those writes, but hold all writers up for a sync of the old one.

// Resume takes a synced file of some size that ends where the journal does. Nothing may be appending.
func (w *Writer) Resume(file disk.File, size int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	end := w.opts.Journal.End()
	w.current = &Segment{file: file, start: end - journal.Offset(size), end: end}
	w.size.Store(size)
	w.synced.Store(int64(end))
}

// Branch sends the journal to an empty file as well, from now on, and returns where that starts.
// It does not block. Switch or Abandon must follow.
func (w *Writer) Branch(file disk.File) (start journal.Offset) {
	w.opts.Journal.Cut(func(at journal.Offset) {
		start = at
		w.next.Store(&Segment{file: file, start: at, end: at})
	})
	return start
}

// Switch syncs the branch, calls publish to put it in the manifest, and makes it the only file.
func (w *Writer) Switch(publish func() error) error {
	next := w.next.Load()
	if err := next.file.Sync(); err != nil { // most of it, while others can still sync
		return err
	}
	w.syncing.Lock()
	defer w.syncing.Unlock()
	w.mu.Lock()
	w.flush()
	upTo, err := w.taken, next.err
	next.vital = true
	w.mu.Unlock()
	if err = cmp.Or(err, next.file.Sync()); err != nil {
		return err
	}

	err = publish()
	w.mu.Lock()
	if err != nil {
		w.broken = err // nobody knows which manifest would survive
		w.settle()
		w.mu.Unlock()
		return err
	}
	old := w.current
	w.current, w.broken = next, next.err
	w.next.Store(nil)
	w.synced.Store(int64(upTo))
	w.flush()
	w.mu.Unlock()
	w.opts.OnSync()
	if old != nil {
		_ = old.file.Close() // nothing depends on it any more
	}
	return nil
}

// Abandon stops writing to the branch, whose file is the caller's again.
func (w *Writer) Abandon() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.next.Store(nil)
}

// Detach syncs and closes the current file. Nothing may be appending.
func (w *Writer) Detach() error {
	w.syncing.Lock()
	defer w.syncing.Unlock()
	err := w.sync()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.current != nil {
		err = errors.Join(err, w.current.file.Close())
	}
	w.current, w.broken = nil, nil
	w.flush()
	return err
}
