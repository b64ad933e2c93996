package server

import (
	"cmp"

	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/stats"
)

const (
	// pauseAt is the unsent output at which a client's commands wait for it to read.
	// Its input is still taken, so one that writes everything first does not deadlock.
	pauseAt = 16 << 20
	// outputAllowance, with the longest string, bounds the unsent output if no setting does.
	outputAllowance = 1 << 30

	// What may wait for, and from, a client that has yet to authenticate.
	guestPauseAt    = 64 << 10
	guestInputLimit = 1 << 20
)

func (s *session) isGuest() bool { return s.server.IsGuest(s.client) }

func (s *session) requestLimits() resp.Limits {
	return resp.Limits{MaxBulk: s.server.MaxStringLength(), Guest: s.isGuest()}
}

// isBackedUp reports whether the client must read before more of its commands run.
func (s *session) isBackedUp() bool {
	unsent := s.out.Len()
	if unsent < guestPauseAt {
		return false
	}
	// A configured limit is there to close such a client, so pausing must not keep it out of reach.
	limit := s.outputClass()
	return s.isGuest() || int64(unsent) > max(pauseAt, limit.Hard, limit.Soft)
}

func (s *session) enforceInputLimit() {
	limit := s.server.Config.Current().ClientQueryBufferLimit
	if s.isGuest() {
		limit = guestInputLimit
	}
	if int64(s.in.size()+s.multi.Bytes()) > limit {
		s.doom(stats.InputLimitDisconnections, "client-query-buffer-limit", limit)
		s.dropInput()
	}
}

// Admit implements [resp.Meter].
func (s *session) Admit(size int) bool { return s.allowsOutput(s.out.Len() + size) }

// Spend implements [resp.Meter].
func (s *session) Spend(size int) { s.call.Tx.Spend(size) }

func (s *session) enforceOutputLimit() { s.allowsOutput(s.out.Len()) }

// allowsOutput dooms the session if it does not.
func (s *session) allowsOutput(size int) bool {
	if limit := s.OutputLimit(); int64(size) > limit {
		s.doomForOutput(limit)
	}
	return !s.doomed
}

// OutputLimit returns the most output that may be unsent. Any goroutine may call it.
func (s *session) OutputLimit() int64 {
	return cmp.Or(s.outputClass().Hard, outputAllowance+int64(s.server.MaxStringLength()))
}

func (s *session) outputClass() config.OutputLimit {
	return outputClass(s.server.Config.Current(), s.client)
}

func outputClass(cfg *config.Config, c *client.Client) config.OutputLimit {
	if c.IsSubscriber() {
		return cfg.ClientOutputBufferLimit.PubSub
	}
	return cfg.ClientOutputBufferLimit.Normal
}

func (s *session) doomForOutput(limit int64) {
	s.doom(stats.OutputLimitDisconnections, "client-output-buffer-limit", limit)
}

func (s *session) doom(counter stats.Counter, setting string, limit int64) {
	if !s.doomed {
		s.doomed = true
		s.lane.stats.Add(counter, 1)
		s.server.Log.Warn("Closing a client that is over a limit", "client", s.client.Addr, "setting", setting, "limit", limit)
	}
}
