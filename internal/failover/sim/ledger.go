package sim

import (
	"errors"
	"fmt"
)

// An Entry is the end of a history, such as a journal. Histories share their beginnings.
type Entry struct {
	prev   *Entry
	Offset int64
	Data   any // what the history has built up, if the model cares
}

// Next returns the history with one more entry, and the same data.
func (e *Entry) Next() *Entry { return &Entry{e, e.Offset + 1, e.Data} }

// Holds reports whether another history is the beginning of this one.
func (e *Entry) Holds(other *Entry) bool {
	for e.Offset > other.Offset {
		e = e.prev
	}
	return other.Offset == 0 || e == other
}

// The ways in which a reply can be wrong.
var (
	ErrLostWrite = errors.New("lost write")
	ErrStaleRead = errors.New("stale read")
)

// A Ledger is what clients have been told of one history.
type Ledger struct {
	Observed *Entry // the end of the longest that a client has been shown
	Reign    uint64 // the newest in which a client was answered
}

// Answer checks a reply that shows a history. The command started when clients had been shown another.
// A reign is a number that rises whenever another node takes the history over.
func (l *Ledger) Answer(shown, before *Entry, reign uint64, write bool) error {
	forks := !shown.Holds(l.Observed) && !l.Observed.Holds(shown)
	switch {
	case !shown.Holds(before) && reign < l.Reign && (!write || !forks):
		return fmt.Errorf("%w: an answer in reign %d, after one in reign %d", ErrStaleRead, reign, l.Reign)
	case !shown.Holds(before) || forks:
		return fmt.Errorf("%w: offset %d of a history that lacks offset %d", ErrLostWrite, shown.Offset, l.Observed.Offset)
	case shown.Offset > l.Observed.Offset:
		l.Observed = shown
	}
	l.Reign = max(l.Reign, reign)
	return nil
}
