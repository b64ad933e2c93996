// Package monitor shows the commands that a server runs to the clients that have sent MONITOR.
//
// A line is written once, while the command's keys are held, and posted to each watcher's inbox.
// So commands on one key appear in the order in which they ran, and a watcher that does not
// read is closed at its output limit like any other client, without slowing anybody.
package monitor

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sorrel-db/sorrel/internal/push"
	"github.com/sorrel-db/sorrel/internal/words"
)

// A Feed is safe for concurrent use.
type Feed struct {
	press   *push.Press
	head    push.Head
	changed func(watched bool)

	mu    sync.Mutex // held while the roster changes
	seats push.Roster[*seat]
}

// A seat is a watcher's place on the roster, from one start to the next stop.
type seat struct {
	feed  *Feed
	inbox *push.Inbox
	taken atomic.Bool
}

func (s *seat) HasLeft() bool { return !s.taken.Load() }

// NewFeed returns a feed that nobody watches. It calls changed, which must not block, as watchers come and go.
func NewFeed(press *push.Press, changed func(watched bool)) *Feed {
	return &Feed{press: press, changed: changed, head: push.Head{RESP2: "+", RESP3: "+"}}
}

// IsWatched reports whether anybody would see a command.
func (f *Feed) IsWatched() bool { return f.seats.Len() > 0 }

// Show sends a request to the watchers. Source says where it came from, on one line.
func (f *Feed) Show(at time.Time, db int, source string, args [][]byte) {
	const frame = 64 // for the time, the database and punctuation
	size := frame + len(source)
	for _, arg := range args {
		size += 1 + words.QuotedSize(arg)
	}
	body := f.press.NewBody(size)
	defer body.Release()
	body.Bytes = fmt.Appendf(body.Bytes, "%d.%06d [%d %s]", at.Unix(), at.Nanosecond()/1000, db, source)
	for _, arg := range args {
		body.Bytes = words.AppendQuoted(append(body.Bytes, ' '), arg)
	}
	body.Bytes = append(body.Bytes, "\r\n"...)
	for _, s := range f.seats.Members() {
		s.inbox.PostWhile(&s.taken, push.Message{Head: &f.head, Body: body}, 0)
	}
}

// A Watcher is a client's part in a feed. It is safe for concurrent use, and its zero value is off.
type Watcher struct{ seat atomic.Pointer[seat] }

// IsOn reports whether the client is watching.
func (w *Watcher) IsOn() bool { return w.seat.Load() != nil }

// Start sends a feed to the client's inbox. The watcher must be off.
func (w *Watcher) Start(f *Feed, inbox *push.Inbox) {
	s := &seat{feed: f, inbox: inbox}
	s.taken.Store(true)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.seats.Add(s)
	w.seat.Store(s)
	f.changed(true)
}

// Stop ends that, if it had started.
func (w *Watcher) Stop() {
	if s := w.seat.Swap(nil); s != nil {
		s.feed.mu.Lock()
		defer s.feed.mu.Unlock()
		s.taken.Store(false)
		s.feed.seats.NoteLeaver()
		s.feed.changed(s.feed.IsWatched())
	}
}
