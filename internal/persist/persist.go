// Package persist keeps a server's data in Redis's files: the append-only file
// (the log, here) and the snapshot (the dump).
//
// A [Manager] loads one of them at start-up, and then runs one job at a time: a
// dump, a rewrite of the log, or switching the log off. Commands and settings only
// say what is wanted; a job starts when that, a rule or a retry calls for it.
// The journal's way to the disk is an [aof.Writer], and takes none of the locks here.
//
// A file is replaced by write, sync, rename and a sync of the folder. One that
// may hold data which was not loaded is never deleted, but set aside.
package persist

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sorrel-db/sorrel/internal/await"
	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/persist/aof"
	"github.com/sorrel-db/sorrel/internal/persist/disk"
	"github.com/sorrel-db/sorrel/internal/snapshot"
)

// Options are what a Manager needs of its server.
type Options struct {
	// Disk is nil for a server that must not touch one, and Journal is then not used.
	Disk     disk.FS
	Journal  *journal.Journal
	Keyspace *keyspace.Keyspace
	Config   *config.Store
	Clock    clock.Clock
	Log      *slog.Logger
	// Libraries returns the sources of the libraries of functions, and LoadLibrary adds one.
	Libraries   func() []string
	LoadLibrary func(source string) error
	// Replication may be nil.
	Replication Replication
	// RefuseWrites hears the reply that writes must get from now on, or nil. It must not block.
	RefuseWrites func(error)
}

// A Manager is safe for concurrent use.
type Manager struct {
	Options
	writer   *aof.Writer // nil without a disk
	logging  atomic.Bool // the manifest names the file that the writer has
	faults   faults
	waiters  await.Set
	loading  progress
	snapshot atomic.Pointer[snapshot.Snapshot] // the one that is being written

	// These belong to the load, and then to the job that is running.
	folder  folder
	origin  position // of the journal's first byte
	dump    position // of the dump on disk, which the data in memory supersedes
	ownsLog bool     // likewise, the data in memory supersedes any log on disk
	locks   map[string]io.Closer

	mu         sync.Mutex
	phase      phase
	job        *job
	preempting int   // how many wait to take its place
	aborted    error // the cause that Abort was given
	saves      record
	rewrite    record
	// lastSave is when the last dump was finished, and savedChanges the keyspace's count at its cut.
	lastSave     time.Time
	savedChanges int64
	// The log's size without its last increment, and its size after the last rewrite.
	sealedSize, rewrittenSize int64

	running sync.WaitGroup
}

type phase uint8

const (
	starting phase = iota
	serving
	stopped
)

// New returns a manager that has yet to Load.
func New(opts Options) *Manager {
	m := &Manager{Options: opts, lastSave: opts.Clock.Now(), locks: map[string]io.Closer{}}
	m.Replication = cmp.Or[Replication](m.Replication, standalone{})
	m.saves.took, m.rewrite.took = never, never
	if opts.Disk != nil {
		m.folder = newFolder(opts.Disk, opts.Config.Current(), opts.Log)
		m.writer = aof.NewWriter(aof.WriterOptions{
			Journal: opts.Journal, Config: opts.Config,
			OnFault: m.logFailed, OnSync: m.waiters.Check,
		})
		opts.Keyspace.StopRecording()
	}
	return m
}

// Writer returns what event loops flush, or nil if there is no disk.
func (m *Manager) Writer() *aof.Writer { return m.writer }

// lock keeps other servers from a file, from the first call until unlock or Close.
func (m *Manager) lock(path string) error {
	if m.locks[path] != nil {
		return nil
	}
	lock, err := m.Disk.Lock(path + lockSuffix)
	if err == nil {
		m.locks[path] = lock
	}
	return err
}

func (m *Manager) unlock(path string) {
	_ = m.locks[path].Close() // at worst it is held until the process ends
	delete(m.locks, path)
}

// Shutdown leaves the files as the options ask, and has no later write acknowledged. If it
// fails, the server goes on as before, unless Force is set. Once it has stopped, it does nothing more.
func (m *Manager) Shutdown(opts config.Shutdown) error {
	if m.Disk == nil {
		if opts.Save {
			return ErrNoDisk
		}
		return nil
	}
	cfg := m.Config.Current()
	save := opts.Save || !opts.NoSave && len(cfg.Save) > 0
	var err error
	if save || !opts.NoSave && m.needsBase(cfg) {
		err = m.runLast(func(ctx context.Context, j *job) error { return m.finishFiles(ctx, j, save, opts.Force) })
	}
	if errors.Is(err, context.Canceled) {
		return m.abortCause() // nil if a later shutdown has chosen not to save
	}
	if err != nil && !opts.Force {
		return err
	}
	m.halt()
	return err
}

func (m *Manager) finishFiles(ctx context.Context, j *job, save, force bool) (err error) {
	if m.needsBase(m.Config.Current()) {
		err = m.rewriteLog(ctx, j)
	}
	if err != nil && !force || !save {
		return err
	}
	// Writes after the cut will not be in the dump, so their replies stay behind the gate.
	err = errors.Join(err, m.writeDump(ctx, func() {
		m.writer.Hold(true)
		m.Keyspace.StartRecording()
	}))
	if err != nil && !force {
		if !m.logging.Load() {
			m.Keyspace.StopRecording()
		}
		m.writer.Hold(false)
		m.writer.Flush()
	}
	return err
}

// Abort stops without saving. Unless it had stopped already, a Shutdown that wants to save fails with the cause.
func (m *Manager) Abort(cause error) {
	if m.Disk == nil {
		return
	}
	m.mu.Lock()
	if m.phase != stopped {
		m.aborted = cause
	}
	m.mu.Unlock()
	m.halt()
}

func (m *Manager) abortCause() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.aborted
}

// halt ends the log before the server cuts any script short, which would journal half of it.
func (m *Manager) halt() {
	m.mu.Lock()
	m.phase = stopped
	if m.job != nil {
		m.job.cancel()
	}
	m.mu.Unlock()
	m.writer.Seal()
}

// Close ends the work, syncs the log and lets go of the files. No command may be running.
func (m *Manager) Close() error {
	if m.Disk == nil {
		return nil
	}
	m.halt()
	m.running.Wait()
	err := m.writer.Close()
	for _, lock := range m.locks {
		err = errors.Join(err, lock.Close())
	}
	return err
}
