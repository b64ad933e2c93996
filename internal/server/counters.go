package server

import "github.com/sorrel-db/sorrel/internal/stats"

// adoptCounters lets CONFIG RESETSTAT cover what the parts count for themselves.
func (s *Server) adoptCounters() {
	shared, counters := &s.shared, s.shared.Stats
	counters.Adopt(stats.ExpiredKeys, shared.Keyspace.Expired)
	counters.Adopt(stats.ExpiredParts, shared.Keyspace.ExpiredParts)
	counters.Adopt(stats.LazyFreed, shared.Keyspace.LazyFreed)
	counters.Adopt(stats.EvictedKeys, shared.Keyspace.Evicted)
	counters.Adopt(stats.EvictedScripts, func() int64 { return shared.Scripts.Stats().Evicted })
	counters.Adopt(stats.FullSyncs, shared.Replication.Syncs.Full.Load)
	counters.Adopt(stats.PartialSyncs, shared.Replication.Syncs.Partial.Load)
	counters.Adopt(stats.RefusedPartialSyncs, shared.Replication.Syncs.Refused.Load)
	counters.Adopt(stats.Saves, func() int64 { return shared.Persistence.Status().Save.Started })
	counters.Adopt(stats.Rewrites, func() int64 { return shared.Persistence.Status().Rewrite.Started })
}
