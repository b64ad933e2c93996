package server

import "github.com/sorrel-db/sorrel/internal/command"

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
