package server

import (
	"strings"

	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/pubsub"
	"github.com/sorrel-db/sorrel/internal/push"
	"github.com/sorrel-db/sorrel/internal/value"
)

// Nudge implements [push.Owner].
func (s *session) Nudge() { s.conn.Nudge() }

// Wake implements [push.Owner].
func (s *session) Wake() { s.conn.Wake() }

// deliver moves the messages in the client's inbox to its output. It must come between commands.
func (s *session) deliver() {
	mail, ok := s.takeMail()
	if !ok {
		return
	}
	if mail.BrokenLimit != 0 {
		s.doomForOutput(mail.BrokenLimit)
	}
	s.leaveFor(mail.Size)
	start := s.out.Len()
	s.client.Inbox.Deliver(mail, &s.out)
	s.holdReply(start, mail.Needs, 0)
	s.enforceOutputLimit()
	if soft := s.outputClass().Soft; soft > 0 && int64(s.out.Len()) >= soft {
		s.watchdog.schedule()
	}
}

// takeMail leaves the messages for a later turn if one of them may be about a reply that is not in the output yet.
func (s *session) takeMail() (push.Mail, bool) {
	if b := s.blocked; b != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.running || b.ended {
			return push.Mail{}, false
		}
	}
	if s.client.Quitting {
		return push.Mail{}, false
	}
	return s.client.Inbox.Take(), true
}

// expireCaching ends what CLIENT CACHING asked for, unless it is for a command that is still to come.
func (s *session) expireCaching() {
	if !s.multi.IsOpen() && !strings.HasPrefix(s.lastCommand(), "client|") {
		s.client.Tracker.SinglesOut = false
	}
}

// publishEvent is the keyspace's Publisher.
func (s *Server) publishEvent(channel, payload []byte, needs journal.Offset, meter value.Meter) {
	s.shared.PubSub.Publish(pubsub.Channel, channel, payload, needs, meter)
}
