package server

import (
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// A gate holds back one session's replies until the journal is safe up to what they saw.
type gate struct {
	journal *journal.Journal
	wake    func()
	holds   []hold // in the order of the output, and so of rising need
	open    bool   // whether the last hold is from this turn, and can still be raised
}

// A hold stops the output at a byte. Bytes are counted from the start of the connection.
type hold struct {
	from  int64
	needs journal.Offset
	// If replies within it acknowledge writes: where the last of those ends in the journal, and the bounds of the first reply.
	wrote             journal.Offset
	ackFrom, ackUntil int64
}

// holdReply makes the reply that was just written, and all after it, wait for an offset. A turn's replies share one hold.
func (s *session) holdReply(replyAt int, needs, wrote journal.Offset) {
	g, from := &s.gate, s.activity.BytesOut+int64(replyAt)
	if !g.open {
		if needs == 0 || needs <= g.journal.Safe() && g.journal.Failure(wrote) == nil {
			return
		}
		g.holds, g.open = append(g.holds, hold{from: from}), true
	}
	h := &g.holds[len(g.holds)-1]
	if h.wrote == 0 {
		h.ackFrom, h.ackUntil = from, s.activity.BytesOut+int64(s.out.Len())
	}
	h.needs, h.wrote = max(h.needs, needs), max(h.wrote, wrote)
}

// endTurn asks to be woken when the turn's replies may leave, if they have not left already.
func (g *gate) endTurn() {
	if g.open && len(g.holds) > 0 {
		g.journal.WhenSafe(g.holds[len(g.holds)-1].needs, g.wake)
	}
	g.open = false
}

// passGate returns how much of the output may leave.
func (s *session) passGate() int {
	g := &s.gate
	for len(g.holds) > 0 {
		h := g.holds[0]
		if h.needs > g.journal.Safe() {
			return int(h.from - s.activity.BytesOut)
		}
		if cause := g.journal.Failure(h.wrote); cause != nil {
			s.retract(h, cause)
			break
		}
		g.holds = g.holds[:copy(g.holds, g.holds[1:])]
	}
	g.open = false
	return s.out.Len()
}

// retract puts an error in place of the reply to a write that could not be made safe.
// Any replies after it go too, and then only closing the connection keeps the client in step.
func (s *session) retract(h hold, cause error) {
	sent := s.activity.BytesOut
	if h.ackUntil != sent+int64(s.out.Len()) || h.ackUntil == h.ackFrom {
		s.client.Quitting = true
	}
	s.gate.holds = s.gate.holds[:0]
	s.out.Truncate(min(int(h.ackFrom-sent), s.out.Len()))
	meter := s.out.Meter
	s.out.Meter = nil // it needs a transaction
	s.refuse(resp.Errorf("MISCONF Errors writing to the AOF file: %v. The command has run, but its effect may be lost.", cause))
	s.out.Meter = meter
}
