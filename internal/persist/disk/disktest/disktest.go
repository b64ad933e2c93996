// Package disktest is a disk in memory that fails on demand, and shows what a power cut would leave of it.
package disktest

import (
	"bytes"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"

	"github.com/sorrel-db/sorrel/internal/persist/disk"
)

// A Step is one operation that changes the disk.
type Step struct {
	Op   Op
	Path string
}

// An Op is a kind of step.
type Op string

// The kinds of step.
const (
	Create   Op = "create"
	Truncate Op = "truncate"
	Write    Op = "write"
	Sync     Op = "sync"
	Rename   Op = "rename"
	Remove   Op = "remove"
	Mkdir    Op = "mkdir"
	SyncDir  Op = "syncdir"
)

// A Disk implements [disk.FS].
type Disk struct {
	mu      sync.Mutex
	names   map[string]*node
	durable map[string]*node // the names as of each folder's last sync
	locked  map[string]bool
	before  func(Step) error
}

type node struct {
	dir    bool
	data   []byte
	synced int
	lost   bool // a sync failed, and as on Linux no later one makes up for it
}

// New returns a disk that has one empty folder.
func New(root string) *Disk {
	names := map[string]*node{root: {dir: true}}
	return &Disk{names: names, durable: maps.Clone(names), locked: map[string]bool{}}
}

// Before has each step wait for a function, and fail with its error. A write that fails is half done.
func (d *Disk) Before(step func(Step) error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.before = step
}

// AfterKill returns a copy of what would be left if the process died now.
func (d *Disk) AfterKill() *Disk {
	d.mu.Lock()
	defer d.mu.Unlock()
	return image(d.names, func(n *node) int { return len(n.data) })
}

// AfterPowerCut returns a copy of what might be left if the power went now: what was
// synced, and by chance the start of what was not, and the newer names of a folder.
func (d *Disk) AfterPowerCut(chance *rand.Rand) *Disk {
	d.mu.Lock()
	defer d.mu.Unlock()
	names := d.durable
	if chance.IntN(3) == 0 {
		names = d.names
	}
	return image(names, func(n *node) int { return n.synced + chance.IntN(2)*chance.IntN(len(n.data)-n.synced+1) })
}

func image(names map[string]*node, survives func(*node) int) *Disk {
	left := map[string]*node{}
	for _, path := range slices.Sorted(maps.Keys(names)) {
		if n := names[path]; n.dir || left[filepath.Dir(path)] != nil {
			size := survives(n)
			left[path] = &node{dir: n.dir, data: n.data[:size:size], synced: size}
		}
	}
	return &Disk{names: left, durable: maps.Clone(left), locked: map[string]bool{}}
}

// step runs change under the lock, telling it whether the step is to fail.
func (d *Disk) step(op Op, path string, change func(fault error) error) error {
	d.mu.Lock()
	before := d.before
	d.mu.Unlock()
	var fault error
	if before != nil {
		fault = before(Step{op, path})
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := change(fault); err != nil {
		return &fs.PathError{Op: string(op), Path: path, Err: err}
	}
	return nil
}

// whole is a step that is done in full or not at all, and needs a path to exist.
func (d *Disk) whole(op Op, path, needs string, change func()) error {
	return d.step(op, path, func(fault error) error {
		if fault == nil && d.names[needs] == nil {
			return fs.ErrNotExist
		}
		if fault == nil {
			change()
		}
		return fault
	})
}

// Open implements [disk.FS].
func (d *Disk) Open(path string) (*disk.Reader, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	n := d.names[path]
	if n == nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	}
	return &disk.Reader{SectionReader: io.NewSectionReader(bytes.NewReader(n.data), 0, int64(len(n.data))), Close: func() {}}, nil
}

// Create implements [disk.FS].
func (d *Disk) Create(path string) (disk.File, error) {
	f := &file{d, path, new(node)}
	return f, d.whole(Create, path, filepath.Dir(path), func() { d.names[path] = f.node })
}

// Append implements [disk.FS].
func (d *Disk) Append(path string, size int64) (disk.File, error) {
	f := &file{disk: d, path: path}
	return f, d.whole(Truncate, path, path, func() {
		f.node = d.names[path]
		f.data, f.synced = f.data[:size:size], min(f.synced, int(size))
	})
}

// Rename implements [disk.FS].
func (d *Disk) Rename(from, to string) error {
	return d.whole(Rename, to, from, func() {
		d.names[to] = d.names[from]
		delete(d.names, from)
	})
}

// Remove implements [disk.FS].
func (d *Disk) Remove(path string) error {
	return d.whole(Remove, path, path, func() { delete(d.names, path) })
}

// Mkdir implements [disk.FS].
func (d *Disk) Mkdir(path string) error {
	return d.whole(Mkdir, path, filepath.Dir(path), func() { d.names[path] = &node{dir: true} })
}

// List implements [disk.FS].
func (d *Disk) List(dir string) ([]string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.names[dir] == nil {
		return nil, &fs.PathError{Op: "list", Path: dir, Err: fs.ErrNotExist}
	}
	var names []string
	for path := range d.names {
		if filepath.Dir(path) == dir {
			names = append(names, filepath.Base(path))
		}
	}
	slices.Sort(names)
	return names, nil
}

// SyncDir implements [disk.FS].
func (d *Disk) SyncDir(dir string) error {
	return d.whole(SyncDir, dir, dir, func() {
		maps.DeleteFunc(d.durable, func(path string, _ *node) bool { return filepath.Dir(path) == dir })
		for path, n := range d.names {
			if filepath.Dir(path) == dir {
				d.durable[path] = n
			}
		}
	})
}

// Lock implements [disk.FS].
func (d *Disk) Lock(path string) (io.Closer, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.locked[path] {
		return nil, &fs.PathError{Op: "lock", Path: path, Err: disk.ErrLocked}
	}
	d.locked[path] = true
	return lock{d, path}, nil
}

type lock struct {
	disk *Disk
	path string
}

func (l lock) Close() error {
	l.disk.mu.Lock()
	defer l.disk.mu.Unlock()
	delete(l.disk.locked, l.path)
	return nil
}

type file struct {
	disk *Disk
	path string
	*node
}

func (f *file) Write(b []byte) (int, error) {
	err := f.disk.step(Write, f.path, func(fault error) error {
		if fault != nil {
			b = b[:len(b)/2]
		}
		f.data = append(f.data, b...)
		return fault
	})
	return len(b), err
}

// Sync covers only what was written before it was called.
func (f *file) Sync() error {
	f.disk.mu.Lock()
	written := len(f.data)
	f.disk.mu.Unlock()
	return f.disk.step(Sync, f.path, func(fault error) error {
		if f.lost = f.lost || fault != nil; !f.lost {
			f.synced = max(f.synced, written)
		}
		return fault
	})
}

func (f *file) Close() error { return nil }
