package stats

import (
	"math/rand/v2"
	"time"

	"github.com/sorrel-db/sorrel/internal/clock"
)

const (
	// quickCall is the time under which two readings of the clock would add noticeably to a call.
	quickCall = 4 * time.Microsecond
	// meanPasses is about how many quick calls go untimed after each that is timed.
	meanPasses = 256
)

// A Recorder counts one goroutine's quick calls, with no lock, atomic or clock for each.
//
// A timed call that was quick earns its command a number of passes, which are good for that
// millisecond. A call that uses one is counted as having taken as long. So counts are exact,
// and so are times under a light load. The zero value has no Lane, and gives no passes.
type Recorder struct {
	// Lane is where the counts go.
	Lane *Lane

	passes []Passes // by command
	drawn  []int    // the commands whose passes are in use
}

// Passes are a Recorder's for one command.
type Passes struct {
	ready    int16  // those that may be used without asking; 0 unless drawn
	left     int16  // those that were unused when the lane was last told
	took     uint16 // the nanoseconds of the call that earned them
	drawn    bool
	earnedAt uint32 // the low bits of a clock.Time
}

// NewRecorder returns a recorder for the lane.
func (l *Lane) NewRecorder() Recorder {
	return Recorder{Lane: l, passes: make([]Passes, len(l.commands))}
}

// Ready returns a command's passes if one is ready for use, or else nil.
func (r *Recorder) Ready(id int) *Passes {
	if uint(id) < uint(len(r.passes)) && r.passes[id].ready > 0 {
		return &r.passes[id]
	}
	return nil
}

// Use counts a call. It reports false, and does not, if the recorder was flushed meanwhile.
func (p *Passes) Use() bool {
	if p.ready == 0 {
		return false
	}
	p.ready--
	return true
}

// Typical returns what a quick call of the command is taken to last.
func (p *Passes) Typical() time.Duration { return time.Duration(p.took) }

// Draw makes a command's passes ready until the next Flush, and reports whether it has any.
func (r *Recorder) Draw(id int, now clock.Time) bool {
	p := &r.passes[id]
	if p.drawn || p.left == 0 || p.earnedAt != uint32(now) {
		return false
	}
	p.drawn, p.ready, r.drawn = true, p.left, append(r.drawn, id)
	return true
}

// Earn replaces a command's passes after a timed call.
func (r *Recorder) Earn(id int, took time.Duration, now clock.Time) {
	p := &r.passes[id]
	if p.drawn {
		r.Flush()
	}
	if p.left = 0; took < quickCall {
		// A fixed number could fall into step with a client's pipeline.
		p.left, p.took, p.earnedAt = meanPasses/2+rand.N[int16](meanPasses), uint16(took), uint32(now)
	}
}

// Flush tells the lane of the calls so far. Passes must then be drawn again.
func (r *Recorder) Flush() {
	if len(r.drawn) == 0 {
		return
	}
	r.Lane.mu.Lock()
	for _, id := range r.drawn {
		p := &r.passes[id]
		if calls := p.left - p.ready; calls > 0 {
			r.Lane.addCalls(id, int64(calls), p.Typical())
		}
		p.left, p.ready, p.drawn = p.ready, 0, false
	}
	r.Lane.mu.Unlock()
	r.drawn = r.drawn[:0]
}
