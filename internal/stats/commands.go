package stats

import (
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

// longestTracked is what any longer call counts as in a histogram.
const longestTracked = time.Hour

// A Command is what has been counted of one command.
type Command struct {
	Calls    int64 // those that ran, whether or not they failed
	Time     time.Duration
	Rejected int64 // refused before they ran
	Failed   int64
	Slow     Slow
	// Latencies are in nanoseconds, to within a sixteenth. It is nil if none was tracked.
	Latencies *hdrhistogram.Histogram
}

// Slow sums up the calls that went into the slow log.
type Slow struct {
	Calls         int64
	Time, Longest time.Duration
}

// Add takes in more such calls.
func (s *Slow) Add(more Slow) {
	s.Calls, s.Time, s.Longest = s.Calls+more.Calls, s.Time+more.Time, max(s.Longest, more.Longest)
}

// IsUsed reports whether the command has run or been refused.
func (c *Command) IsUsed() bool { return c.Calls > 0 || c.Rejected > 0 }

// Percentile returns the time within which a share of the calls, from 0 to 100, ended. Latencies must not be nil.
func (c *Command) Percentile(share float64) time.Duration {
	return time.Duration(max(c.Latencies.ValueAtPercentile(share), c.Latencies.Min()))
}

func (c *Command) latencies() *hdrhistogram.Histogram {
	if c.Latencies == nil {
		c.Latencies = hdrhistogram.New(1, int64(longestTracked), 1)
	}
	return c.Latencies
}

// A Run is one call of a command.
type Run struct {
	Took         time.Duration
	Failed, Slow bool
}

// Record counts a call of the command with an ID.
func (l *Lane) Record(id int, run Run) {
	l.mu.Lock()
	defer l.mu.Unlock()
	c := l.addCalls(id, 1, run.Took)
	if run.Failed {
		c.Failed++
	}
	if run.Slow {
		c.Slow.Add(Slow{1, run.Took, run.Took})
	}
}

// Reject counts a request for a command that was refused.
func (l *Lane) Reject(id int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.commands[id].Rejected++
}

// addCalls needs the lane's lock.
func (l *Lane) addCalls(id int, calls int64, each time.Duration) *Command {
	c := &l.commands[id]
	c.Calls, c.Time = c.Calls+calls, c.Time+time.Duration(calls)*each
	if l.tracksLatency && calls > 0 {
		_ = c.latencies().RecordValues(int64(min(each, longestTracked)), calls) // it is in range
	}
	return c
}

// TrackLatency turns the keeping of histograms on or off.
func (s *Stats) TrackLatency(on bool) {
	s.eachLane(func(l *Lane) { l.tracksLatency = on })
}

// Used reports, for each ID, whether that command has run or been refused.
func (s *Stats) Used() []bool {
	used := make([]bool, len(s.lanes[0].commands))
	s.eachLane(func(l *Lane) {
		for id := range l.commands {
			used[id] = used[id] || l.commands[id].IsUsed()
		}
	})
	return used
}

// Command returns the totals of the command with an ID, without its Latencies.
func (s *Stats) Command(id int) (total Command) {
	s.eachLane(func(l *Lane) {
		c := &l.commands[id]
		total.Calls, total.Time = total.Calls+c.Calls, total.Time+c.Time
		total.Rejected, total.Failed = total.Rejected+c.Rejected, total.Failed+c.Failed
		total.Slow.Add(c.Slow)
	})
	return total
}

// CommandWithLatencies is Command with a histogram of the caller's own, which takes microseconds for each lane.
func (s *Stats) CommandWithLatencies(id int) Command {
	total := s.Command(id)
	s.eachLane(func(l *Lane) {
		if tracked := l.commands[id].Latencies; tracked != nil {
			total.latencies().Merge(tracked)
		}
	})
	return total
}

// Slow sums up the slow calls of all commands.
func (s *Stats) Slow() (total Slow) {
	s.eachLane(func(l *Lane) {
		for i := range l.commands {
			total.Add(l.commands[i].Slow)
		}
	})
	return total
}

// eachLane visits the lanes, each under its lock.
func (s *Stats) eachLane(visit func(*Lane)) {
	for i := range s.lanes {
		l := &s.lanes[i]
		l.mu.Lock()
		visit(l)
		l.mu.Unlock()
	}
}
