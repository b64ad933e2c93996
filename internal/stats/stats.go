// Package stats counts what a server does. Each event loop has its own
// counters, so that counting shares no cache line; they are summed on demand.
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
	BlockedClients // falls as well as rises
	InputLimitDisconnections
	OutputLimitDisconnections
	DeniedLogins
	DeniedCommands
	DeniedKeys
	DeniedChannels
	DeniedCertificates
	numCounters
)

// A Lane is one event loop's counters. It is safe for concurrent use.
type Lane struct {
	counts [numCounters]atomic.Int64
	_      cpu.CacheLinePad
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

	mu      sync.Mutex
	samples []sample // oldest first
}

type sample struct {
	at     time.Time
	counts [numCounters]int64
}

// New returns counters for a number of lanes.
func New(lanes int) *Stats { return &Stats{lanes: make([]Lane, lanes)} }

// Lane returns the counters of one lane.
func (s *Stats) Lane(i int) *Lane { return &s.lanes[i] }

// Sum returns a counter's total.
func (s *Stats) Sum(c Counter) int64 {
	var sum int64
	for i := range s.lanes {
		sum += s.lanes[i].Get(c)
	}
	return sum
}

// Sample notes the totals, for Rate.
func (s *Stats) Sample(now time.Time) {
	latest := sample{at: now}
	for c := range numCounters {
		latest.counts[c] = s.Sum(c)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.samples) == rateSamples {
		s.samples = s.samples[:copy(s.samples, s.samples[1:])]
	}
	s.samples = append(s.samples, latest)
}

// Rate returns how much a counter has risen each second over the last few samples.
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
