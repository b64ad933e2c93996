package server

import (
	"strings"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// screen reports whether a request of a size should run now. If not, it has refused, postponed or queued it.
func (s *session) screen(call *command.Call, size int) bool {
	if err := call.Admit(); command.IsPutOff(err) {
		s.putOff()
		return false
	} else if err != nil {
		s.reject(call.Spec, err)
		return false
	}
	if s.postpone(call) {
		return false
	}
	if !s.multi.IsOpen() || call.Spec.Flags&command.Unqueued != 0 {
		return true
	}
	if !s.mayQueue(call) {
		return false
	}
	s.leaveFor(size)
	s.multi.Queue(call)
	s.out.Status("QUEUED")
	if int64(s.multi.Bytes()) > s.server.Config.Current().ClientQueryBufferLimit {
		s.enforceInputLimit()
	}
	return false
}

// reject refuses a command, which may be unknown, without running it. That is the end of any transaction.
func (s *session) reject(spec *command.Spec, err error) {
	s.multi.Spoil()
	s.call.CountRejection(spec)
	if spec != nil && spec.IsExec() {
		s.multi.Discard(s.call)
		if !command.IsMisrouted(err) {
			err = resp.Errorf("EXECABORT Transaction discarded because of: %s", strings.TrimPrefix(err.Error(), "ERR "))
		}
	}
	s.refuse(err)
}
