package persist

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sorrel-db/sorrel/internal/config"
)

const (
	never = -time.Second

	// How long after a failure a job is tried again. The wait doubles with each
	// failure, up to the longest. A rewrite that nobody waits for is not hurried at all.
	firstRetry, longestRetry = 250 * time.Millisecond, 5 * time.Second
	optionalRetry            = time.Minute
)

type jobKind uint8

const (
	saveJob jobKind = iota // for a client that waits
	backgroundSaveJob
	rewriteJob
	switchOffJob
	exportJob  // a snapshot for replicas
	replaceJob // the end of a full sync
	lastJob    // that of a shutdown
)

type job struct {
	kind    jobKind
	started time.Time
	cancel  context.CancelFunc
	cut     chan struct{} // closed at a dump's cut
	done    chan struct{}
	err     error
}

// A record is how jobs of one kind have gone.
type record struct {
	wanted   bool
	started  int64
	ended    atomic.Int64
	failures int // since the last success
	failedAt time.Time
	took     time.Duration
}

func (r *record) note(j *job) {
	r.ended.Add(1)
	switch {
	case errors.Is(j.err, context.Canceled):
	case j.err == nil:
		r.failures, r.took = 0, time.Since(j.started)
	case j.kind != saveJob: // its client has been told
		r.failures, r.failedAt = r.failures+1, time.Now()
	}
}

func (r *record) mayRetry() bool {
	return r.failures == 0 || time.Since(r.failedAt) >= min(firstRetry<<min(r.failures-1, 8), longestRetry)
}

// Tend starts the job that the settings, the time or a failure call for. It is
// called a few times a second, and when the settings change. It does not block.
func (m *Manager) Tend() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.tend()
}

func (m *Manager) tend() {
	cfg, logging := m.Config.Current(), m.logging.Load()
	m.dumpFailed(m.saves.failures > 0 && cfg.StopWritesOnSaveError && len(cfg.Save) > 0)
	switch {
	case m.Disk == nil || m.phase != serving || m.job != nil || m.preempting > 0:
	case logging && (!cfg.AppendOnly || m.hasMoved(cfg)):
		m.start(switchOffJob, m.switchOff)
	case m.needsBase(cfg) && m.rewrite.mayRetry():
		m.start(rewriteJob, m.rewriteLog)
	case m.saves.wanted:
		m.start(backgroundSaveJob, m.save)
	case m.rewrite.wanted, logging && m.hasGrown(cfg):
		m.start(rewriteJob, m.rewriteLog)
	case m.isSaveDue(cfg):
		m.start(backgroundSaveJob, m.save)
	}
}

func (m *Manager) needsBase(cfg *config.Config) bool {
	return cfg.AppendOnly && (!m.logging.Load() || m.writer.Broken())
}

func (m *Manager) hasGrown(cfg *config.Config) bool {
	size := m.sealedSize + m.writer.Size()
	growth := 100 * float64(size-m.rewrittenSize) / float64(max(m.rewrittenSize, 1))
	return cfg.RewritePercentage > 0 && size > cfg.RewriteMinSize && growth >= float64(cfg.RewritePercentage) &&
		(m.rewrite.failures == 0 || time.Since(m.rewrite.failedAt) >= optionalRetry)
}

func (m *Manager) isSaveDue(cfg *config.Config) bool {
	if m.saves.failures > 0 {
		return len(cfg.Save) > 0 && m.saves.mayRetry()
	}
	elapsed, changes := m.Clock.Now().Sub(m.lastSave), m.Keyspace.Changes()-m.savedChanges
	return slices.ContainsFunc(cfg.Save, func(r config.SaveRule) bool { return elapsed >= r.After && changes >= r.Changes })
}

func (m *Manager) recordOf(kind jobKind) *record {
	switch kind {
	case saveJob, backgroundSaveJob:
		return &m.saves
	case rewriteJob:
		return &m.rewrite
	default:
		return nil
	}
}

// start is for a caller that holds mu, while no job is running.
func (m *Manager) start(kind jobKind, work func(context.Context, *job) error) *job {
	ctx, cancel := context.WithCancel(context.Background())
	j := &job{kind: kind, started: time.Now(), cancel: cancel, cut: make(chan struct{}), done: make(chan struct{})}
	m.job = j
	if r := m.recordOf(kind); r != nil {
		r.wanted, r.started = false, r.started+1
	}
	m.running.Go(func() {
		defer cancel()
		j.err = work(ctx, j)
		m.finish(j)
	})
	return j
}

func (m *Manager) finish(j *job) {
	if j.err != nil && !errors.Is(j.err, context.Canceled) {
		m.Log.Warn("Cannot write the data to disk", "error", j.err)
	}
	m.mu.Lock()
	if r := m.recordOf(j.kind); r != nil {
		r.note(j)
	}
	if j.kind == lastJob && j.err == nil {
		m.phase = stopped
	}
	m.job = nil
	m.tend()
	m.mu.Unlock()
	close(j.done)
	m.waiters.Check()
}

// runLast takes the place of any other job, and waits. It does nothing unless the server is serving.
func (m *Manager) runLast(work func(context.Context, *job) error) error {
	j := m.startNext(context.Background(), lastJob, work)
	if j == nil {
		return context.Canceled
	}
	<-j.done
	return j.err
}

// startNext starts a job after the one that is running, which all kinds but an export cut short.
// It returns nil if the server is not serving, or the context ends first.
func (m *Manager) startNext(ctx context.Context, kind jobKind, work func(context.Context, *job) error) *job {
	m.mu.Lock()
	defer m.mu.Unlock()
	preempts := kind != exportJob
	if preempts {
		m.preempting++
		defer func() { m.preempting-- }()
	}
	for m.phase == serving && ctx.Err() == nil {
		other := m.job
		if other == nil {
			return m.start(kind, work)
		}
		if preempts && other.kind != lastJob {
			other.cancel()
		}
		m.mu.Unlock()
		select {
		case <-other.done:
		case <-ctx.Done():
		}
		m.mu.Lock()
	}
	return nil
}
