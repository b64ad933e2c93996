package server

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sorrel-db/sorrel/internal/command"
)

// settlePoll is how often the start of a pause looks whether the turns before it are over.
const settlePoll = 100 * time.Microsecond

// setPaused sends all commands by way of [session.screen] while there is a pause.
func (s *Server) setPaused(paused bool) {
	s.shared.Keyspace.SetHeld(paused)
	s.shared.Conditions.Switch(command.Paused, paused)
}

// postpone reports whether the request that was just popped must wait for a pause to end, and if so puts it back.
func (s *session) postpone(call *command.Call) bool {
	// A replica's acknowledgements are never held back.
	if s.server.Conditions.Has(command.Paused) && s.client.Feed == nil &&
		s.server.Pause.Holds(&s.client.Postponed, call.MayChange(), s.conn.Wake) {
		s.paused = true
		s.batch.next--
	}
	return s.paused
}

// isSettled implements [command.Server.IsSettled].
func (s *Server) isSettled() bool {
	return !slices.ContainsFunc(s.lanes, func(l *lane) bool { return !l.turns.areOver() }) && s.shared.Keyspace.IsAtRest()
}

// whenSettled implements [command.Server.WhenSettled].
func (s *Server) whenSettled(settled func()) (cancel func()) {
	var running []*cohort
	for _, l := range s.lanes {
		running = append(running, l.turns.cut()...)
	}
	ctx, cancel := context.WithCancel(s.stopping)
	go func() {
		s.shared.Keyspace.AwaitHold()
		for ctx.Err() == nil {
			if running = slices.DeleteFunc(running, (*cohort).isOver); len(running) == 0 {
				settled()
				return
			}
			time.Sleep(settlePoll)
		}
	}()
	return cancel
}

// Recess implements [command.Call.Recess], by ending the turn and beginning another.
func (s *session) Recess() (resume func()) {
	s.cohort.leave()
	return func() { s.cohort, s.call.Leased = s.lane.turns.join(), false }
}

// turns tells when the turns that a lane had begun at some moment are all over.
type turns struct {
	current atomic.Pointer[cohort]

	mu      sync.Mutex
	earlier []*cohort
}

// A cohort counts the running turns that began between two cuts.
type cohort struct{ running atomic.Int64 }

func (c *cohort) isOver() bool { return c.running.Load() == 0 }
func (c *cohort) leave()       { c.running.Add(-1) }

// join begins a turn.
func (t *turns) join() *cohort {
	for {
		c := t.current.Load()
		if c.running.Add(1); t.current.Load() == c {
			return c
		}
		c.leave() // it may have been found to be over
	}
}

// areOver reports whether all the turns that have begun are.
func (t *turns) areOver() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.earlier = slices.DeleteFunc(t.earlier, (*cohort).isOver)
	return len(t.earlier) == 0 && t.current.Load().isOver()
}

// cut returns the cohorts of the turns that have begun.
func (t *turns) cut() []*cohort {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.earlier = append(slices.DeleteFunc(t.earlier, (*cohort).isOver), t.current.Swap(new(cohort)))
	return slices.Clone(t.earlier)
}

// Withdrawal implements [keyspace.Impatient]. A command that is waiting when a script turns
// out busy starts again, and is refused like any other. One on whole databases that may change
// them goes on waiting, since it may work in steps.
func (s *session) Withdrawal() <-chan struct{} {
	if s.blocked != nil || s.call.Origin != command.Direct {
		return nil
	}
	spec := s.call.Spec
	if spec.Flags&command.AllowBusy != 0 || len(spec.Keys) == 0 && spec.Flags&command.ReadOnly == 0 && !spec.IsExec() {
		return nil
	}
	return s.server.Scripts.Busy()
}

// putBack undoes the start of a request that was withdrawn.
func (s *session) putBack() {
	s.out.Truncate(min(s.replyAt, s.out.Len()))
	s.batch.next--
}
