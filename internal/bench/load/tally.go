//go:build linux

package load

import (
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

// tally counts a run's commands and times its batches.
type tally struct {
	start    time.Time
	commands int
	waits    *hdrhistogram.Histogram
}

func newTally() *tally {
	const significantDigits = 3
	return &tally{waits: hdrhistogram.New(1, int64(time.Hour), significantDigits), start: time.Now()}
}

// now is the time since the run began, for one reading of the clock.
func (t *tally) now() time.Duration { return time.Since(t.start) }

func (t *tally) record(commands int, wait time.Duration) error {
	t.commands += commands
	return t.waits.RecordValue(int64(wait))
}

func (t *tally) result() Result {
	return Result{
		Commands: t.commands,
		Elapsed:  t.now(),
		P99:      time.Duration(t.waits.ValueAtPercentile(99)),
		P999:     time.Duration(t.waits.ValueAtPercentile(99.9)),
		Worst:    time.Duration(t.waits.Max()),
	}
}
