package server

import (
	"time"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/keyspace"
)

const (
	// Compaction first waits so many periods, since the room is often about to be filled again.
	compactionPatience = 8
	// It does not wait if the heap is growing, and the gaps are more than this share of what is in use.
	outgrownShare = 4
	// It works for a slice of time and then rests for as long, so that it never takes a whole core.
	compactionSlice = 500 * time.Microsecond
)

func usagePolicy(cfg *config.Config) keyspace.UsagePolicy {
	p := keyspace.UsagePolicy{
		VolatileOnly: cfg.MaxMemoryPolicy < config.AllKeysLRU,
		Samples:      cfg.MaxMemorySamples, LogFactor: cfg.LFULogFactor, DecayMinutes: cfg.LFUDecayTime,
	}
	switch cfg.MaxMemoryPolicy {
	case config.VolatileLRU, config.AllKeysLRU:
		p.Ranking = keyspace.LeastRecentlyUsed
	case config.VolatileLRM, config.AllKeysLRM:
		p.Ranking = keyspace.LeastRecentlyModified
	case config.VolatileLFU, config.AllKeysLFU:
		p.Ranking = keyspace.LeastFrequentlyUsed
	case config.VolatileRandom, config.AllKeysRandom:
		p.Ranking = keyspace.AtRandom
	case config.VolatileTTL:
		p.Ranking = keyspace.SoonestToExpire
	case config.NoEviction:
	}
	return p
}

// limitMemory applies the settings, and returns once the keys are within them if they can be.
func (s *Server) limitMemory(cfg *config.Config) {
	limit := cfg.MaxMemory
	if cfg.Replication.IgnoreMaxMemory && cfg.Replication.ReplicaOf.IsSet() {
		limit = 0
	}
	s.shared.Keyspace.SetMemoryLimit(limit)
	if limit == 0 {
		s.shared.Conditions.Clear(command.MemoryLimited)
		return
	}
	s.shared.Conditions.Raise(command.MemoryLimited, command.ErrOOM)
	s.enforceMemoryLimit()
}

// enforceMemoryLimit leaves data that is being loaded whole, since later commands in a log depend on it.
func (s *Server) enforceMemoryLimit() {
	if s.shared.Conditions.Refusal(command.IsLoading) == nil {
		s.shared.Keyspace.EnforceLimit()
	}
}

// tendMemory keeps the keys within their limit, and gives back what they no longer need.
func (s *Server) tendMemory() {
	ticker := time.NewTicker(housekeepingPeriod)
	defer ticker.Stop()
	ks, heap := s.shared.Keyspace, s.shared.Heap
	for wasteful, resident := 0, int64(0); ; resident = heap.Resident() {
		select {
		case <-s.stopping.Done():
			return
		case <-ticker.C:
		}
		for _, l := range s.lanes {
			l.rest() // first, so that this period's trim sees what they free
		}
		s.enforceMemoryLimit()
		ks.ForgetStuck()
		if wasteful++; !ks.IsWorthCompacting() {
			wasteful = 0
		}
		// If the heap grows around wide gaps, they are of a size that values have outgrown, and waiting will not fill them.
		outgrown := wasteful > 0 && heap.Resident() > resident && ks.Reclaimable() > heap.Used()/outgrownShare
		if wasteful > compactionPatience || outgrown || ks.Compacting() {
			s.compact()
		}
		if err := heap.Trim(); err != nil {
			s.shared.Log.Debug("Cannot give memory back to the system", "error", err)
		}
	}
}

// compact goes on with a pass for a period at most, so that a long one holds up no other chore.
func (s *Server) compact() {
	started := time.Now()
	for end := started.Add(housekeepingPeriod); s.shared.Keyspace.Compact() && time.Now().Before(end); {
		if worked := time.Since(started); worked > compactionSlice {
			time.Sleep(worked)
			started = time.Now()
		}
	}
}
