package server

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/stats"
)

// A clientBudget keeps the buffers of all clients that may be evicted within maxmemory-clients.
// Most turns end with empty buffers, and so do not touch it.
type clientBudget struct {
	used, limit atomic.Int64 // the limit may be 0, for none
	exceeded    chan struct{}
}

func (b *clientBudget) setLimit(bytes int64) {
	b.limit.Store(bytes)
	b.add(0)
}

func (b *clientBudget) add(bytes int64) {
	if used, limit := b.used.Add(bytes), b.limit.Load(); bytes >= 0 && 0 < limit && limit < used {
		select {
		case b.exceeded <- struct{}{}:
		default:
		}
	}
}

// charge makes the session's share of the budget a number of bytes.
func (s *session) charge(bytes int) {
	if bytes != 0 && s.client.NoEvict.Load() {
		bytes = 0
	}
	if bytes != s.charged {
		s.budget.add(int64(bytes - s.charged))
		s.charged = bytes
	}
}

// keepClientBudget evicts clients whenever they are over the budget.
func (s *Server) keepClientBudget() {
	for {
		select {
		case <-s.stopping.Done():
			return
		case <-s.budget.exceeded:
			s.evictClients(s.budget.limit.Load())
		}
	}
}

// evictClients closes the largest clients until the rest are within a limit.
func (s *Server) evictClients(limit int64) {
	type holder struct {
		client *client.Client
		bytes  int64
	}
	var holders []holder
	var total int64
	for _, c := range s.shared.Clients.All() {
		activity := c.Activity()
		if bytes := int64(activity.Memory() + c.Inbox.Size()); bytes > 0 && !c.NoEvict.Load() {
			holders, total = append(holders, holder{c, bytes}), total+bytes
		}
	}
	slices.SortFunc(holders, func(a, b holder) int { return cmp.Compare(b.bytes, a.bytes) })
	for _, h := range holders {
		if limit == 0 || total <= limit {
			return
		}
		total -= h.bytes
		if s.shared.Clients.Kill(h.client) {
			s.shared.Stats.Lane(0).Add(stats.EvictedClients, 1)
			s.shared.Log.Warn("Evicting a client", "client", h.client.Addr, "bytes", h.bytes, "setting", "maxmemory-clients", "limit", limit)
		}
	}
}
