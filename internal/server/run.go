package server

import (
	"errors"
	"runtime/debug"

	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/mem"
)

const (
	// turnBudget is the work, in bytes moved, after which a session lets others run.
	turnBudget = 768 << 10
)

// Run implements [transport.Session].
func (s *session) Run() int {
	s.run()
	return s.out.Len()
}

func (s *session) run() {
	s.activity.LastActive = s.server.Keyspace.Tick()
	s.paused = s.paused && s.client.Postponed.IsWaiting()
	if !s.canRun() && s.blocked == nil && !s.client.Inbox.HasMail() {
		s.tidyInput()
		return
	}
	call := s.lane.takeCall()
	call.Out, call.Client, call.Publish, call.Park, call.Tx.Host = &s.out, s.client, s.publishFn, s.blockFn, s
	call.Multi, call.Origin, call.Tx.Client = &s.multi, command.Direct, s.client.ID
	call.Tx.NoTouch, call.Leased = s.client.NoTouch.Load(), false
	s.call, s.cohort = call, s.lane.turns.join()
	defer s.endRun()
	defer s.survive()

	if s.blocked != nil {
		s.blocked.resume(call.Tx)
	}
	if s.client.Inbox.HasMail() {
		s.deliver()
	}
	if !s.canRun() {
		return
	}
	for budget := turnBudget + s.out.Len(); s.out.Len() < budget && !s.isHalted(); {
		if s.batch != nil && !s.batch.isDone() {
			budget -= s.execute(call)
			continue
		}
		if s.starved {
			break
		}
		budget -= s.refill()
	}
	s.enforceOutputLimit()
}

func (s *session) endRun() {
	s.activity.Busy = false
	if s.client.Quitting {
		s.client.Detach()
	}
	s.tidyInput()
	s.publish()
	s.lane.returnCall(s.call)
	s.call = nil
	s.cohort.leave()
}

func (s *session) canRun() bool {
	hasWork := !s.starved || s.batch != nil && !s.batch.isDone()
	return hasWork && !s.isHalted() && !s.isBackedUp()
}

func (s *session) isHalted() bool {
	return s.client.Quitting || s.doomed || s.paused || s.blocked != nil
}

// tidyInput gives back the buffers that hold nothing.
func (s *session) tidyInput() {
	if s.batch != nil && !s.batch.isDone() {
		return
	}
	s.dropBatch()
	if len(s.in.unparsed()) == 0 && s.in.backlog.Len() == 0 {
		s.in.clear()
	}
}

// Leave implements [keyspace.Host].
func (s *session) Leave() {
	if !s.activity.Busy {
		s.activity.Busy, s.activity.LastCommand = true, s.lastCommand()
		s.client.Publish(&s.activity)
		s.conn.Leave()
	}
}

// refill takes one step towards another batch, and returns its cost.
func (s *session) refill() int {
	in := &s.in
	limits := s.requestLimits()
	whole, err := in.parser.Resume(in.unparsed(), limits)
	if whole {
		s.leaveFor(in.size() - in.backlog.Len())
		err = s.parse()
		if !s.batch.isDone() {
			return 0
		}
	}
	if err != nil {
		s.refuse(err)
		s.client.Quitting = true
		return 0
	}

	in.compact()
	if in.isFull() {
		s.leaveFor(len(in.current.Bytes))
		in.grow()
	}
	if s.starved = in.backlog.Len() == 0; s.starved {
		return 0
	}
	moved := in.drawBacklog()
	s.enforceInputLimit()
	return moved
}

// leaveFor leaves the loop if work on so many bytes would hold it up.
func (s *session) leaveFor(bytes int) {
	if bytes > keyspace.LongJob {
		s.Leave()
	}
}

// parse starts a new batch. It stops at a malformed request, which stays in the
// input: the commands before it must run first, and may even lift the limit that it broke.
func (s *session) parse() error {
	if s.batch == nil {
		s.batch = s.lane.takeBatch()
	}
	b, in, limits := s.batch, &s.in, s.requestLimits()
	b.reset(s.server.Keyspace)
	rest, db := in.unparsed(), s.client.DB
	var err error
	for !b.isFull() {
		var size int
		before := len(b.args)
		if b.args, size, err = in.parser.Next(b.args, rest, limits); size == 0 {
			break
		}
		if rest = rest[size:]; len(b.args) > before {
			b.add(s.server, db, b.args[before:], size)
		}
	}
	s.activity.Batches += int64(min(b.count, 1))
	s.activity.Requests += int64(b.count)
	in.parsed = len(in.current.Bytes) - len(rest)
	s.starved = len(rest) == 0 && in.backlog.Len() == 0
	return err
}

// execute runs the batch's next request, and returns its cost.
func (s *session) execute(call *command.Call) int {
	r, cost := s.batch.pop(), command.RequestCost
	s.lastSpec, s.replyAt = r.spec, s.out.Len()
	call.Spec, call.Args, call.Keys = r.spec, r.Args, r.Keys
	runs := r.spec != nil && (call.IsUnchecked() || call.AdmitsQuickly()) && !s.multi.IsOpen()
	switch {
	case runs:
	case r.spec == nil:
		s.refuseUnknown(r.Args)
	case s.screen(call, r.size):
		if runs = true; s.client.Inbox.HasMail() { // of keys that were evicted to admit it
			s.deliver()
			s.replyAt = s.out.Len()
		}
	case s.paused:
		return cost
	}
	if runs {
		tx := call.Tx
		r.DB = s.client.DB
		tx.Request = r.Request
		s.batch.ahead.Hint(tx, r.aheadAt, r.aheadEnd)
		tx.Begin()
		tx.Spend(r.size)
		if !s.routed || call.IsPlainlyHere() || s.route(call) {
			if err := call.Execute(); err != nil {
				s.fail(err)
			}
			s.activity.Commands++
		}
		outcome := tx.End()
		if outcome.Needs > 0 {
			s.client.Seen = max(s.client.Seen, outcome.Needs)
			s.holdReply(s.replyAt, outcome.Needs, outcome.Wrote)
		}
		cost += outcome.Spent
	}
	if s.routed {
		if s.paused {
			return cost
		}
		if !s.multi.IsOpen() {
			s.client.Routing.EndRequest()
		}
	}
	if s.client.Replies != client.ReplyOn && s.blocked == nil {
		s.withhold(s.replyAt)
	}
	if s.client.Tracker.SinglesOut {
		s.expireCaching()
	}
	if s.client.Inbox.HasMail() {
		s.deliver()
	}
	return cost
}

// withhold takes back a reply that the client has asked not to get.
func (s *session) withhold(replyAt int) {
	s.out.Truncate(min(replyAt, s.out.Len()))
	switch s.client.Replies {
	case client.SkipNext:
		s.client.Replies = client.SkipThis
	case client.SkipThis:
		s.client.Replies = client.ReplyOn
	default:
	}
}

func (s *session) refuse(err error) { s.server.WriteError(&s.out, err) }

func (s *session) refuseUnknown(args [][]byte) {
	// A web page can make a browser post to this port, and the lines of the body would run as commands.
	if command.Is(args[0], "POST") || command.Is(args[0], "HOST:") {
		s.server.Log.Warn("Closing a client that sent an HTTP request", "client", s.client.Addr)
		s.doomed = true
		return
	}
	s.reject(s.server.Commands.Named(args), s.server.Commands.Refusal(args))
}

// survive turns a panic into the end of one connection, instead of all.
func (s *session) survive() {
	cause := recover()
	if cause == nil {
		return
	}
	if s.call != nil && !s.call.Tx.Abandon() {
		panic(cause)
	}
	if cause == (keyspace.Withdrawn{}) {
		s.putBack()
		return
	}
	s.dropInput()
	s.doomed = true
	if err, ok := cause.(error); ok && errors.Is(err, mem.ErrExhausted) {
		s.server.Log.Error("Closing a client for lack of memory", "client", s.client.Addr, "error", err)
		return
	}
	s.server.Log.Error("Closing a client after an internal error", "client", s.client.Addr,
		"command", s.lastCommand(), "error", cause, "stack", string(debug.Stack()))
}
