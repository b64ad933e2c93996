package server

import (
	"bytes"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/stats"
	"github.com/sorrel-db/sorrel/internal/tracking"
)

// blocked is a session's command while it waits. Another session's transaction
// runs it, into a reply of its own, which the session collects on its next turn.
type blocked struct {
	session  *session
	waiter   keyspace.Waiter
	serve    func(*command.Call, int) (bool, error)
	call     command.Call
	reader   *tracking.Follower // nil unless the client may cache the reply
	deadline time.Time
	alarm    clock.Alarm // nil if it waits for ever
	recheck  *recheck    // nil if only a write can make it ready
	answer   func(*resp.Writer) error
	callOff  func() // nil unless it waits for something other than keys

	mu          sync.Mutex
	reply       resp.Writer
	brokenLimit int64 // the output limit, if the reply passed it and is not whole
	ended       bool
	cancelled   bool  // by a timeout or CLIENT UNBLOCK
	cause       error // the reply if so, or nil for a null
	running     bool  // a transaction is writing the reply
	abandoned   bool  // the connection has closed
}

// block implements [command.Call.Park].
func (s *session) block(wait command.Wait) {
	origin := s.call
	b := &blocked{session: s, serve: wait.Serve, reader: origin.Reader(), answer: wait.Answer, reply: resp.NewWriter(s.lane.buffers)}
	b.reply.Protocol, b.reply.Meter = s.out.Protocol, b
	b.call = command.Call{
		Spec: origin.Spec, Args: make([][]byte, len(origin.Args)), Keys: slices.Clone(origin.Keys),
		Out: &b.reply, Client: s.client, Server: s.server, Recorder: stats.Recorder{Lane: s.lane.stats},
	}
	for i, arg := range origin.Args {
		b.call.Args[i] = bytes.Clone(arg)
	}
	for i := range b.call.Keys {
		b.call.Keys[i].Name = bytes.Clone(b.call.Keys[i].Name)
	}
	w := &b.waiter
	w.Request = keyspace.Request{DB: s.client.DB, Keys: b.call.Keys, Args: b.call.Args}
	w.Client, w.Line = s.client.ID, wait.Line
	w.Watched, w.ServeMissing, w.Serve, w.Wake = wait.Keys, wait.ServeMissing, b.run, s.conn.Wake
	if wait.ReadyAt != nil {
		b.recheck = newRecheck(s.server.Clock, wait.ReadyAt, w.Poke)
		for key := range wait.Keys {
			b.recheck.plan(origin, key)
		}
	}
	origin.Tx.Enqueue(w)
	s.blocked, s.activity.Blocked = b, true

	b.start(wait.Timeout)
	b.reviewRoute() // a review since the command was routed has missed it
	if wait.Until != nil {
		b.callOff = wait.Until(func() { b.cancel(nil) })
	}
}

func (b *blocked) start(timeout time.Duration) {
	s := b.session
	// Whoever sees the client as blocked can rely on its alarm, and the alarm on its being counted.
	b.mu.Lock()
	defer b.mu.Unlock()
	if timeout > 0 {
		b.deadline = s.server.Clock.Now().Add(timeout)
		b.alarm = s.server.Clock.NewAlarm(b.checkDeadline)
		b.alarm.Set(b.deadline)
		s.lane.stats.Add(stats.TimedWaits, 1)
	}
	s.client.SetWait(b)
	s.lane.stats.Add(stats.BlockedClients, 1)
}

// end stops showing the client as blocked, before whoever ended the wait gets a reply. The caller holds mu.
func (b *blocked) end() {
	if !b.ended {
		b.ended = true
		b.session.client.SetWait(nil)
		b.session.lane.stats.Add(stats.BlockedClients, -1)
		if b.alarm != nil {
			b.session.lane.stats.Add(stats.TimedWaits, -1)
		}
	}
}

// run implements [keyspace.Waiter.Serve].
func (b *blocked) run(tx *keyspace.Tx, key int) bool {
	b.mu.Lock()
	// The hang-up may be on its way to another loop, so the socket itself is asked.
	b.running = !b.abandoned && !b.session.conn.HungUp()
	b.mu.Unlock()
	if !b.running {
		return false
	}

	returned := false
	defer b.finishRun(&returned)
	b.call.Tx = tx
	started := clock.Mark()
	ended, err := false, b.call.CheckAccess() // the user may have changed since it blocked
	if err == nil {
		err = b.routeServing(tx, key)
	}
	if err == nil {
		ended, err = b.serve(&b.call, key)
	} else if command.IsPutOff(err) {
		returned = true
		return false
	}
	if err != nil {
		b.call.Server.WriteError(&b.reply, err)
	} else if !ended && b.recheck != nil {
		b.recheck.plan(&b.call, key)
	}
	if ended && b.reader != nil {
		b.reader.Remember(tx, b.call.Keys[key:key+1])
	}
	returned = true
	if !ended && err == nil {
		return false
	}
	b.call.Record(started.Elapsed(), err != nil)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.end()
	return true
}

// finishRun closes the connection if its command panicked, since nobody can serve or cancel it any more.
func (b *blocked) finishRun(returned *bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.running = false; b.abandoned {
		b.reply.Truncate(0)
	}
	if !*returned {
		b.end()
		b.session.conn.Abort()
	}
	if b.session.client.Inbox.HasMail() {
		b.session.conn.Wake() // it could not collect meanwhile
	}
}

// Admit implements [resp.Meter]. One write may serve thousands of waiters before any is closed, so the limit cannot wait.
func (b *blocked) Admit(size int) bool {
	if limit := b.session.OutputLimit(); int64(b.reply.Len()+size) > limit {
		b.brokenLimit = limit
		return false
	}
	return true
}

// Spend implements [resp.Meter].
func (b *blocked) Spend(size int) { b.call.Tx.Spend(size) }

func (b *blocked) checkDeadline() {
	b.mu.Lock()
	due := !b.session.server.Clock.Now().Before(b.deadline)
	if !due && !b.abandoned {
		b.alarm.Set(b.deadline)
	}
	b.mu.Unlock()
	if due {
		b.cancel(nil)
	}
}

// cancel reports whether it ended the wait. Any goroutine may call it.
func (b *blocked) cancel(cause error) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.waiter.Cancel() {
		return false
	}
	b.cancelled, b.cause = true, cause
	b.call.Record(0, cause != nil)
	b.end()
	b.session.conn.Wake()
	return true
}

// Review implements [client.Wait].
func (b *blocked) Review() {
	if err := b.call.CheckAccess(); err != nil {
		b.Unblock(err)
	}
	b.reviewRoute()
}

// Unblock implements [client.Wait]. It waits out a write that is trying to serve the client, since that may fail.
func (b *blocked) Unblock(cause error) bool {
	for !b.cancel(cause) {
		b.mu.Lock()
		ended := b.ended
		b.mu.Unlock()
		if ended {
			return false
		}
		runtime.Gosched()
	}
	return true
}

// resume gives the session the reply if there is one.
func (b *blocked) resume(tx *keyspace.Tx) {
	if b.waiter.NeedsRetry() {
		tx.Retry(&b.waiter)
		if b.alarm != nil {
			b.checkDeadline() // it may have passed during a claim
		}
	}
	b.mu.Lock()
	cancelled, cause := b.cancelled, b.cause
	b.mu.Unlock()

	s, replyAt := b.session, b.session.out.Len()
	switch {
	case cause != nil:
		s.refuse(cause)
	case cancelled && b.answer != nil:
		if err := b.answer(&s.out); err != nil {
			s.refuse(err)
		}
	case cancelled:
		s.out.NullArray()
	case b.waiter.Served():
		if b.brokenLimit != 0 {
			s.doomForOutput(b.brokenLimit)
		}
		s.out.Splice(&b.reply.Queue)
		s.client.Seen = max(s.client.Seen, b.waiter.Needs)
		s.holdReply(replyAt, b.waiter.Needs, b.waiter.Needs)
	default:
		return
	}
	b.abandon()
	if s.client.Replies != client.ReplyOn {
		s.withhold(replyAt)
	}
	s.enforceOutputLimit()
}

// abandon ends the session's part in the wait, however far that has got.
func (b *blocked) abandon() {
	b.mu.Lock()
	b.waiter.Cancel()
	b.abandoned = true
	b.end()
	if !b.running {
		b.reply.Truncate(0)
	}
	if b.alarm != nil {
		b.alarm.Stop()
	}
	b.mu.Unlock()
	if b.recheck != nil {
		b.recheck.stop()
	}
	if b.callOff != nil {
		b.callOff()
	}

	s := b.session
	s.server.Keyspace.Withdraw(&b.waiter)
	s.blocked, s.activity.Blocked = nil, false
}
