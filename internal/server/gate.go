package server

import (
	"github.com/sorrel-db/sorrel/internal/journal"
)

// A gate holds back one session's replies until the journal is safe up to what they saw.
type gate struct {
	journal *journal.Journal
	wake    func()
	holds   []hold // in the order of the output, and so of rising need
	open    bool   // whether the last hold is from this turn, and can still be raised
}

// A hold stops the output at a byte, counted from the start of the connection.
type hold struct {
	from  int64
	needs journal.Offset
}

// hold makes the output from a byte on wait for an offset. A turn's replies share one hold.
func (g *gate) hold(from int64, needs journal.Offset) {
	last := len(g.holds) - 1
	switch {
	case needs <= g.journal.Safe(), last >= 0 && needs <= g.holds[last].needs:
	case g.open:
		g.holds[last].needs = needs
	default:
		g.holds, g.open = append(g.holds, hold{from, needs}), true
	}
}

// endTurn asks to be woken when the turn's replies may leave.
func (g *gate) endTurn() {
	if g.open {
		g.open = false
		g.journal.WhenSafe(g.holds[len(g.holds)-1].needs, g.wake)
	}
}

// limit returns the byte before which output may leave, given that it ends at end.
func (g *gate) limit(end int64) int64 {
	for len(g.holds) > 0 {
		if g.holds[0].needs > g.journal.Safe() {
			return g.holds[0].from
		}
		g.holds = g.holds[:copy(g.holds, g.holds[1:])]
	}
	return end
}
