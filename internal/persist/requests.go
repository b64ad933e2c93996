package persist

import (
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// The replies to requests that cannot be met.
const (
	ErrNoDisk = resp.Error("ERR this server has no folder to keep data in")

	errSaving    = resp.Error("ERR Background save already in progress")
	errRewriting = resp.Error("ERR Background append only file rewriting already in progress")
	errOtherJob  = resp.Error("ERR Another child process is active (AOF?): can't BGSAVE right now. " +
		"Use BGSAVE SCHEDULE in order to schedule a BGSAVE whenever possible.")
	errStopping = resp.Error("ERR the server is shutting down")
)

// refusal says why no dump can be asked for. The caller holds mu.
func (m *Manager) refusal() error {
	switch {
	case m.Disk == nil:
		return ErrNoDisk
	case m.phase != serving:
		return errStopping
	case m.isRunning(backgroundSaveJob):
		return errSaving
	}
	return nil
}

func (m *Manager) isRunning(kind jobKind) bool { return m.job != nil && m.job.kind == kind }

// startSave waits out any job that Redis would not have told the client of.
func (m *Manager) startSave(kind jobKind) (*job, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for {
		switch err := m.refusal(); {
		case err != nil:
			return nil, err
		case m.job == nil:
			return m.start(kind, m.save), nil
		case (m.job.kind == rewriteJob || m.job.kind == exportJob) && kind == backgroundSaveJob:
			return nil, errOtherJob
		}
		done := m.job.done
		m.mu.Unlock()
		<-done
		m.mu.Lock()
	}
}

// Save writes a dump, and waits for it. The caller holds no key.
func (m *Manager) Save() error {
	j, err := m.startSave(saveJob)
	if err != nil {
		return err
	}
	if <-j.done; j.err != nil {
		return resp.Error("ERR the snapshot could not be saved; see the log")
	}
	return nil
}

// StartSave starts a dump, and waits until its moment is fixed. The caller holds no key.
func (m *Manager) StartSave() error {
	j, err := m.startSave(backgroundSaveJob)
	if err == nil {
		select {
		case <-j.cut:
		case <-j.done:
		}
	}
	return err
}

// ScheduleSave asks for a dump as soon as can be.
func (m *Manager) ScheduleSave() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	err := m.refusal()
	if err == nil {
		m.saves.wanted = true
		m.tend()
	}
	return err
}

// Rewrite asks for a rewrite of the log, and reports whether it has started.
func (m *Manager) Rewrite() (started bool, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.Disk == nil:
		return false, ErrNoDisk
	case m.isRunning(rewriteJob):
		return false, errRewriting
	}
	m.rewrite.wanted = true
	m.tend()
	return m.isRunning(rewriteJob), nil
}

// Flushed has the dump emptied too, if there are rules for one. The caller still holds all that it has flushed.
// It returns what the reply should wait for, or nil.
func (m *Manager) Flushed() (saved func() bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.phase != serving || len(m.Config.Current().Save) == 0 {
		return nil
	}
	if m.isRunning(backgroundSaveJob) {
		m.job.cancel()
	}
	m.saves.wanted = true
	turn := m.saves.started + 1
	m.tend()
	if m.isRunning(rewriteJob) && m.logging.Load() || m.isRunning(exportJob) {
		return nil // that may take long, and the log or the replicas have the flush meanwhile
	}
	return func() bool { return m.saves.ended.Load() >= turn }
}

// Logged returns the offset of all writes so far, for IsDurable.
func (m *Manager) Logged() journal.Offset {
	if m.Disk == nil {
		return 0
	}
	return m.Journal.End()
}

// IsDurable reports whether the writes up to an offset would survive a power cut.
func (m *Manager) IsDurable(end journal.Offset) bool {
	return m.logging.Load() && m.writer.Synced() >= end
}

// Hurry brings the log's next regular sync forward.
func (m *Manager) Hurry() {
	if m.Disk != nil {
		m.writer.Hurry()
	}
}

// When is [await.Set.When] for a test that is tried after each sync and after each job.
func (m *Manager) When(test func() bool, end func()) (cancel func()) {
	return m.waiters.When(test, end)
}
