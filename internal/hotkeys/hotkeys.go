// Package hotkeys finds the keys that cost the most time or traffic, while an operator asks it to.
//
// All event loops share one lock, and every command is timed, so a survey slows the
// server. While there is none it costs nothing: see [Tracker.IsOn].
package hotkeys

import (
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/slot"
)

// Options describe a survey.
type Options struct {
	CPU, Net bool          // the metrics
	Count    int           // how many keys are reported for each
	Duration time.Duration // 0 means until it is stopped
	Sample   int           // one command in so many counts against its keys
	Slots    slot.Set      // unless it is empty, only keys in these count
	// ProcessTime returns the CPU time that the process has used so far.
	ProcessTime func() (system, user time.Duration)
}

// A Report is what a survey has found so far.
type Report struct {
	Options
	Active       bool
	Started      time.Time
	Elapsed      time.Duration
	System, User time.Duration // of the whole process
	// CommandTime and Bytes are of all commands, and SampledBytes of those that counted against keys.
	CommandTime         time.Duration
	Bytes, SampledBytes int64
	// SelectedTime and SelectedBytes are of the commands in the Slots, and SampledTime goes with SampledBytes.
	SelectedTime, SampledTime time.Duration
	SelectedBytes             int64
	// ByTime is in nanoseconds. ByBytes is of requests and replies.
	ByTime, ByBytes []Key
}

// A Tracker runs one survey at a time. It is safe for concurrent use, and its zero value has had none.
type Tracker struct {
	on atomic.Bool

	mu     sync.Mutex
	survey *survey
}

type survey struct {
	Report
	startSystem, startUser time.Duration
	times, bytes           ranking
}

// IsOn reports whether commands should be noted.
func (t *Tracker) IsOn() bool { return t.on.Load() }

// Start begins a survey in place of the last, unless that is active.
func (t *Tracker) Start(now time.Time, opts Options) (started bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.isActive(now) {
		return false
	}
	s := &survey{Report: Report{Options: opts, Active: true, Started: now}, times: ranking{}, bytes: ranking{}}
	s.startSystem, s.startUser = opts.ProcessTime()
	t.survey = s
	t.on.Store(true)
	return true
}

// IsActive reports whether a survey is under way.
func (t *Tracker) IsActive(now time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.isActive(now)
}

// isActive first ends a survey whose time is up.
func (t *Tracker) isActive(now time.Time) bool {
	if s := t.survey; t.IsOn() && s.Duration > 0 && now.Sub(s.Started) >= s.Duration {
		t.stop(s.Started.Add(s.Duration))
	}
	return t.IsOn()
}

// Stop ends the survey, and reports whether one was active.
func (t *Tracker) Stop(now time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	active := t.isActive(now)
	if active {
		t.stop(now)
	}
	return active
}

func (t *Tracker) stop(at time.Time) {
	t.survey.measure(at)
	t.survey.Active = false
	t.on.Store(false)
}

func (s *survey) measure(now time.Time) {
	system, user := s.ProcessTime()
	s.Elapsed, s.System, s.User = now.Sub(s.Started), system-s.startSystem, user-s.startUser
}

// Reset forgets the last survey, unless it is active.
func (t *Tracker) Reset(now time.Time) (done bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.isActive(now) {
		return false
	}
	t.survey = nil
	return true
}

// Report describes the last survey, if there is one.
func (t *Tracker) Report(now time.Time) (r Report, found bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := t.survey
	if s == nil {
		return r, false
	}
	if t.isActive(now) {
		s.measure(now)
	}
	r = s.Report
	r.ByTime, r.ByBytes = s.times.top(s.Count), s.bytes.top(s.Count)
	return r, true
}

// A Use is what one command cost. Its keys share that equally.
type Use struct {
	Keys  []keyspace.Key
	Took  time.Duration
	Bytes int64
	// Within is set for a command within a transaction, whose EXEC stands for it in the totals.
	Within bool
}

// keysPerStep is how many keys are ranked under one hold of the lock.
const keysPerStep = 256

// Note counts a command.
func (t *Tracker) Note(now time.Time, use Use) {
	s := t.total(now, use)
	if s == nil {
		return
	}
	shares := int64(len(use.Keys))
	for keys := range slices.Chunk(use.Keys, keysPerStep) {
		t.mu.Lock()
		for _, k := range keys {
			if s.CPU {
				s.times.add(k.Name, int64(use.Took)/shares)
			}
			if s.Net {
				s.bytes.add(k.Name, use.Bytes/shares)
			}
		}
		t.mu.Unlock()
	}
}

// total adds a use to the survey's totals, and returns the survey if the use is in its sample.
func (t *Tracker) total(now time.Time, use Use) *survey {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.isActive(now) {
		return nil
	}
	s := t.survey
	if !use.Within {
		s.CommandTime, s.Bytes = s.CommandTime+use.Took, s.Bytes+use.Bytes
	}
	if len(use.Keys) == 0 || !s.Slots.Empty() && !s.Slots.Has(use.Keys[0].Slot()) {
		return nil
	}
	s.SelectedTime, s.SelectedBytes = s.SelectedTime+use.Took, s.SelectedBytes+use.Bytes
	if rand.IntN(s.Sample) > 0 {
		return nil
	}
	s.SampledTime, s.SampledBytes = s.SampledTime+use.Took, s.SampledBytes+use.Bytes
	return s
}
