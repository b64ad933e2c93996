package persist

import (
	"sync"
	"time"

	"github.com/sorrel-db/sorrel/internal/persist/disk"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/snapshot"
)

const errDumpFailed = resp.Error("MISCONF Redis is configured to save RDB snapshots, but it's currently unable to persist to disk. " +
	"Commands that may modify the data set are disabled, because this instance is configured to report errors during writes " +
	"if RDB snapshotting fails (stop-writes-on-bgsave-error option). Please check the Redis logs for details about the RDB error.")

// faults are the reasons to refuse writes.
type faults struct {
	mu   sync.Mutex
	log  error
	dump bool
}

func (m *Manager) logFailed(cause error) {
	if cause != nil {
		m.Log.Warn("Refusing writes until the append-only file can be written", "error", cause)
	} else {
		m.Log.Warn("Accepting writes again")
	}
	m.changeFaults(func(f *faults) { f.log = cause })
}

func (m *Manager) dumpFailed(failed bool) { m.changeFaults(func(f *faults) { f.dump = failed }) }

func (m *Manager) changeFaults(change func(*faults)) {
	f := &m.faults
	f.mu.Lock()
	defer f.mu.Unlock()
	switch change(f); {
	case f.log != nil:
		m.RefuseWrites(resp.Errorf("MISCONF Errors writing to the AOF file: %v", disk.Cause(f.log)))
	case f.dump:
		m.RefuseWrites(errDumpFailed)
	default:
		m.RefuseWrites(nil)
	}
}

// Status is what INFO says of persistence.
type Status struct {
	Loading                 bool
	LoadStarted             time.Time
	LoadTotal, LoadRead     int64
	KeysLoaded, KeysExpired int64

	Changes       int64 // since the last dump
	LastSave      time.Time
	Save, Rewrite JobStatus
	Snapshot      snapshot.Progress // of either

	LogFailed                      bool
	LogSize, BaseSize, LogBuffered int64
}

// A JobStatus is about the jobs of one kind. A time that there is none of is -1 second.
type JobStatus struct {
	Running, Scheduled bool
	RunningFor, Took   time.Duration
	Started            int64
	Failures           int // since the last success
}

// Status returns the present state.
func (m *Manager) Status() Status {
	m.mu.Lock()
	defer m.mu.Unlock()
	p := &m.loading
	s := Status{
		Loading: m.phase == starting, LoadStarted: time.UnixMilli(p.started.Load()),
		LoadTotal: p.total.Load(), LoadRead: p.read.Load(), KeysLoaded: p.keys.Load(), KeysExpired: p.expired.Load(),
		Changes: m.Keyspace.Changes() - m.savedChanges, LastSave: m.lastSave,
		Save: m.statusOf(backgroundSaveJob), Rewrite: m.statusOf(rewriteJob),
	}
	if running := m.snapshot.Load(); running != nil {
		s.Snapshot = running.Progress()
	}
	if m.Disk != nil {
		s.Rewrite.Scheduled = s.Rewrite.Scheduled || !s.Loading && !s.Rewrite.Running && m.needsBase(m.Config.Current())
		s.LogSize, s.BaseSize = m.sealedSize+m.writer.Size(), m.rewrittenSize
		safe := m.Journal.Safe()
		s.LogFailed, s.LogBuffered = m.writer.Failing(), int64(m.Journal.End()-safe)
	}
	return s
}

func (m *Manager) statusOf(kind jobKind) JobStatus {
	r := m.recordOf(kind)
	s := JobStatus{Running: m.isRunning(kind), Scheduled: r.wanted, RunningFor: never, Took: r.took, Started: r.started, Failures: r.failures}
	if s.Running {
		s.RunningFor = time.Since(m.job.started)
	}
	return s
}

// IsLogging reports whether the append-only file is getting every change.
func (m *Manager) IsLogging() bool { return m.logging.Load() && !m.writer.Broken() }
