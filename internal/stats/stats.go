// Package stats counts what a server does. Each event loop has its own
// counters, so that counting shares no cache line; they are summed on demand.
//
// Quick commands are counted by a [Recorder], which tells its lane once for each turn. It times only
// a sample of them, since two readings of the clock would add a third to a pipelined GET.
package stats

import (
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/cpu"
)

// A Counter is something that is counted.
type Counter int

// The counters.
const (
	Commands Counter = iota
	ErrorReplies
	Hits
	Misses
	BytesIn
	BytesOut
	Connections
	RejectedConnections
	Reads
	Writes
	EvictedClients
	InputLimitDisconnections
	OutputLimitDisconnections
	DeniedLogins
	DeniedCommands
	DeniedKeys
	DeniedChannels
	DeniedCertificates

	// These fall as well as rise.
	BlockedClients
	TimedWaits
	WatchingClients

	// These are adopted.
	ExpiredKeys
	ExpiredParts
	EvictedKeys
	EvictedScripts
	LazyFreed
	Saves
	Rewrites
	FullSyncs
	PartialSyncs
	RefusedPartialSyncs
	numCounters
)

// A Lane is one event loop's counters. It is safe for concurrent use.
type Lane struct {
	counts [numCounters]atomic.Int64

	mu            sync.Mutex // only readers of the totals, and turns that have left the loop, contend for it
	commands      []record   // by ID
	used          []int      // the IDs of those that have run or been refused
	tracksLatency bool

	_ cpu.CacheLinePad
}

// Add counts n more.
func (l *Lane) Add(c Counter, n int64) {
	if n != 0 {
		l.counts[c].Add(n)
	}
}

// Get returns a count.
func (l *Lane) Get(c Counter) int64 { return l.counts[c].Load() }

// rateSamples is how many samples a rate is averaged over.
const rateSamples = 5

// Stats is a server's counters. It is safe for concurrent use.
type Stats struct {
	lanes      []Lane
	peakMemory atomic.Int64

	adopted [numCounters]func() int64

	errorsMu sync.Mutex
	errors   map[string]*int64 // by code

	mu      sync.Mutex
	samples []sample // oldest first
}

type sample struct {
	at     time.Time
	counts [numCounters]int64
}

// New returns counters for a number of lanes, and of commands.
func New(lanes, commands int) *Stats {
	s := &Stats{lanes: make([]Lane, lanes), errors: map[string]*int64{}}
	s.eachLane(func(l *Lane) { l.commands = make([]record, commands) })
	return s
}

// Adopt makes a counter of a total that is kept elsewhere, and only rises. It must come before any other use of the Stats.
func (s *Stats) Adopt(c Counter, total func() int64) { s.adopted[c] = total }

// Reset starts everything again from zero, but for the counters that fall as well as rise.
func (s *Stats) Reset() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range numCounters {
		if c != BlockedClients && c != TimedWaits && c != WatchingClients {
			s.lanes[0].Add(c, -s.Sum(c))
		}
	}
	s.samples = s.samples[:0]
	s.peakMemory.Store(0)
	s.eachLane((*Lane).resetCommands)
	s.errorsMu.Lock()
	defer s.errorsMu.Unlock()
	clear(s.errors)
}

// Lane returns the counters of one lane.
func (s *Stats) Lane(i int) *Lane { return &s.lanes[i] }

// Sum returns a counter's total.
func (s *Stats) Sum(c Counter) int64 {
	var sum int64
	if total := s.adopted[c]; total != nil {
		sum = total()
	}
	for i := range s.lanes {
		sum += s.lanes[i].Get(c)
	}
	return sum
}

// Sample notes the totals, for Rate.
func (s *Stats) Sample(now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	latest := sample{at: now}
	for c := range numCounters {
		if s.adopted[c] == nil {
			latest.counts[c] = s.Sum(c)
		}
	}
	if len(s.samples) == rateSamples {
		s.samples = s.samples[:copy(s.samples, s.samples[1:])]
	}
	s.samples = append(s.samples, latest)
}

// Rate returns how much a counter, which is not adopted, has risen each second over the last few samples.
func (s *Stats) Rate(c Counter) float64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.samples) < 2 {
		return 0
	}
	first, last := &s.samples[0], &s.samples[len(s.samples)-1]
	return float64(last.counts[c]-first.counts[c]) / last.at.Sub(first.at).Seconds()
}

// PeakMemory notes the memory in use now, and returns the most that has been noted.
func (s *Stats) PeakMemory(used int64) int64 {
	for {
		peak := s.peakMemory.Load()
		if used <= peak || s.peakMemory.CompareAndSwap(peak, used) {
			return max(peak, used)
		}
	}
}
