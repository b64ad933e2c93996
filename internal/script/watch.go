package script

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	// pollCost is that of the steps between two polls, in the units of Spend.
	pollCost = 96 << 10
	// stopGrace is how long a run may go on once the server is stopping.
	stopGrace = time.Second

	errKilled     = resp.Error("ERR Script killed by user with SCRIPT KILL...")
	errNotBusy    = resp.Error("NOTBUSY No scripts in execution right now.")
	errUnkillable = resp.Error("UNKILLABLE Sorry the script already executed write commands against the dataset. " +
		"You can either wait the script termination or kill the server in a hard way using the SHUTDOWN NOSAVE command.")
	errStopping    = resp.Error("ERR Script ended because the server is shutting down.")
	errUncommitted = resp.Error("ERR Script ended because the record of its keys, changes and notifications has reached the memory limit.")
)

// A Kind tells scripts from functions. It is the command that kills them.
type Kind string

// The kinds.
const (
	KindScript   Kind = "SCRIPT KILL"
	KindFunction Kind = "FUNCTION KILL"
)

func (k Kind) errBusy() error {
	return resp.Errorf("BUSY Redis is busy running a script. You can only call %s or SHUTDOWN NOSAVE.", k)
}

// watch lists the runs that have turned out long.
type watch struct {
	mu   sync.Mutex
	runs []*watched
	busy []*watched // those past the threshold, in the order in which they passed it
	// turnedBusy is closed while any is busy.
	turnedBusy chan struct{}
}

// The states of a watched run. It leaves the first at most once.
const (
	harmless = iota
	hasWritten
	killed
)

// watched is what others may know of a long run.
type watched struct {
	Progress
	kind    Kind
	state   atomic.Int32
	settled chan struct{} // closed when it becomes busy or ends

	isBusy bool // these two are for the run itself
	stopBy time.Time
}

// poll is the machine's hook.
func (m *machine) poll() error {
	if m.loading != nil {
		return m.pollLoading()
	}
	if m.run.Host.Spend(pollCost); !m.run.Host.IsLong() {
		return nil
	}
	return m.check()
}

// check returns the reason, if any, for which a long run must end.
func (m *machine) check() error {
	e, run := m.engine, &m.run
	if run.watched == nil {
		run.watched = e.startWatching(run)
	}
	w := run.watched
	if limit := e.opts.BusyAfter(); !w.isBusy && limit > 0 && clock.Now(e.opts.Clock).Sub(w.Started) >= limit {
		e.markBusy(w)
	}
	abandon := e.abandon.Load()
	switch {
	case w.state.Load() == killed:
		return errKilled
	case run.Host.Uncommitted() > e.memoryLimit:
		return errUncommitted
	case abandon == nil:
		return nil
	case w.stopBy.IsZero():
		w.stopBy = time.Now().Add(stopGrace)
	}
	if !w.isBusy && time.Now().Before(w.stopBy) {
		return nil
	}
	if run.wrote {
		(*abandon)()
	}
	return errStopping
}

// Stop ends the runs that are busy, and from now on any that takes another second.
// If one has written, it first calls abandon, after which nothing may be saved: the keys show half of it.
func (e *Engine) Stop(abandon func()) { e.abandon.Store(&abandon) }

func (e *Engine) startWatching(run *Run) *watched {
	w := &watched{Progress: Progress{Name: run.Name, Started: run.Started}, kind: run.kind, settled: make(chan struct{})}
	if run.kind == KindFunction {
		for _, word := range run.Command {
			w.Command = append(w.Command, string(word))
		}
	}
	if run.wrote {
		w.state.Store(hasWritten)
	}
	e.watch.mu.Lock()
	defer e.watch.mu.Unlock()
	e.watch.runs = append(e.watch.runs, w)
	return w
}

func (e *Engine) markBusy(w *watched) {
	e.opts.Log.Warn("A script is past busy-reply-threshold, and other clients get BUSY", "script", w.Name, "remedy", w.kind)
	e.watch.mu.Lock()
	defer e.watch.mu.Unlock()
	w.isBusy, e.watch.busy = true, append(e.watch.busy, w)
	if e.opts.SetBusy(e.watch.busy[0].kind.errBusy()); len(e.watch.busy) == 1 {
		close(e.watch.turnedBusy)
	}
	close(w.settled)
}

func (e *Engine) unwatch(w *watched) {
	isIt := func(other *watched) bool { return other == w }
	e.watch.mu.Lock()
	defer e.watch.mu.Unlock()
	e.watch.runs = slices.DeleteFunc(e.watch.runs, isIt)
	if !w.isBusy {
		close(w.settled)
		return
	}
	var refusal error
	if e.watch.busy = slices.DeleteFunc(e.watch.busy, isIt); len(e.watch.busy) > 0 {
		refusal = e.watch.busy[0].kind.errBusy()
	} else {
		e.watch.turnedBusy = make(chan struct{})
	}
	e.opts.SetBusy(refusal)
}

// Busy returns a channel that is closed once the server is busy, which it may be already.
func (e *Engine) Busy() <-chan struct{} {
	e.watch.mu.Lock()
	defer e.watch.mu.Unlock()
	return e.watch.turnedBusy
}

// Settle waits until each run that is long now has ended or become busy, as any
// command would wait in Redis. It calls leave first if it has to wait.
func (e *Engine) Settle(leave func()) {
	e.watch.mu.Lock()
	runs, isBusy := slices.Clone(e.watch.runs), len(e.watch.busy) > 0
	e.watch.mu.Unlock()
	if isBusy {
		return
	}
	for _, w := range runs {
		leave()
		<-w.settled
	}
}

// Kill ends the busy runs of a kind that have not written. It fails if there is none.
func (e *Engine) Kill(kind Kind) error {
	e.watch.mu.Lock()
	defer e.watch.mu.Unlock()
	var refusal error = errNotBusy
	anyKilled := false
	for _, w := range e.watch.busy {
		switch {
		case w.state.Load() == hasWritten:
			refusal = errUnkillable
		case w.kind != kind:
			refusal = w.kind.errBusy()
		case w.state.CompareAndSwap(harmless, killed), w.state.Load() == killed:
			anyKilled = true
		default:
			refusal = errUnkillable
		}
	}
	if anyKilled {
		return nil
	}
	return refusal
}

// A Progress describes a long run. It never changes.
type Progress struct {
	Name    string
	Command []string // only for a function
	Started clock.Time
}

// RunningFunction returns the function that has been long for longest, or nil. It fails while a script is busy.
func (e *Engine) RunningFunction() (*Progress, error) {
	e.watch.mu.Lock()
	defer e.watch.mu.Unlock()
	i := slices.IndexFunc(e.watch.runs, func(w *watched) bool { return w.kind == KindFunction })
	switch {
	case i < 0 && len(e.watch.busy) > 0:
		return nil, KindScript.errBusy()
	case i < 0:
		return nil, nil //nolint:nilnil // That none is running is no failure.
	}
	return &e.watch.runs[i].Progress, nil
}
