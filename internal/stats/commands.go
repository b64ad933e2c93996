package stats

import "time"

// A Command is what has been counted of one command.
type Command struct {
	Calls    int64 // those that ran, whether or not they failed
	Time     time.Duration
	Rejected int64 // refused before they ran
	Failed   int64
	Slow     Slow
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

// A record is what a lane has of one command.
type record struct {
	Command
	latencies *Histogram // nil until one is tracked
}

// use returns the record of a command that is about to be counted. It needs the lane's lock.
func (l *Lane) use(id int) *record {
	r := &l.commands[id]
	if r.Calls == 0 && r.Rejected == 0 {
		l.used = append(l.used, id)
	}
	return r
}

// resetCommands needs the lane's lock. It keeps the histograms' memory, since the same commands will come again.
func (l *Lane) resetCommands() {
	for _, id := range l.used {
		r := &l.commands[id]
		if r.Command = (Command{}); r.latencies != nil {
			r.latencies.reset()
		}
	}
	l.used = l.used[:0]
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
	l.use(id).Rejected++
}

// addCalls counts one call or more. It needs the lane's lock.
func (l *Lane) addCalls(id int, calls int64, each time.Duration) *record {
	r := l.use(id)
	r.Calls, r.Time = r.Calls+calls, r.Time+time.Duration(calls)*each
	if l.tracksLatency {
		if r.latencies == nil {
			r.latencies = new(Histogram)
		}
		r.latencies.record(each, calls)
	}
	return r
}

// TrackLatency turns the keeping of histograms on or off.
func (s *Stats) TrackLatency(on bool) {
	s.eachLane(func(l *Lane) { l.tracksLatency = on })
}

// Used reports, for each ID, whether that command has run or been refused.
func (s *Stats) Used() []bool {
	used := make([]bool, len(s.lanes[0].commands))
	s.eachLane(func(l *Lane) {
		for _, id := range l.used {
			used[id] = true
		}
	})
	return used
}

// Command returns the totals of the command with an ID.
func (s *Stats) Command(id int) (total Command) {
	s.eachLane(func(l *Lane) {
		c := &l.commands[id]
		total.Calls, total.Time = total.Calls+c.Calls, total.Time+c.Time
		total.Rejected, total.Failed = total.Rejected+c.Rejected, total.Failed+c.Failed
		total.Slow.Add(c.Slow)
	})
	return total
}

// Latencies fills a histogram with the tracked times of the command with an ID.
func (s *Stats) Latencies(id int, all *Histogram) {
	all.reset()
	s.eachLane(func(l *Lane) {
		if tracked := l.commands[id].latencies; tracked != nil {
			all.add(tracked)
		}
	})
}

// Slow sums up the slow calls of all commands.
func (s *Stats) Slow() (total Slow) {
	s.eachLane(func(l *Lane) {
		for _, id := range l.used {
			total.Add(l.commands[id].Slow)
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
