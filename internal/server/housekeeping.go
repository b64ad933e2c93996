package server

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/stats"
)

const housekeepingPeriod = 250 * time.Millisecond

// keepHouse starts the saves that are due, and samples the counters. It follows real time, since no reply depends on it.
func (s *Server) keepHouse() {
	ticker := time.NewTicker(housekeepingPeriod)
	defer ticker.Stop()
	for {
		select {
		case <-s.stopping.Done():
			return
		case now := <-ticker.C:
			s.shared.Persistence.Tend()
			s.shared.Replication.Tend()
			s.shared.Stats.Sample(now)
			s.shared.Stats.PeakMemory(s.shared.Heap.Used())
		}
	}
}

// The watchdog closes clients that are idle, or over the soft output limit, for too long.
// It runs only while a setting asks for either of ordinary clients, or a subscriber is over its limit.
type watchdog struct {
	server *command.Server
	alarm  clock.Alarm
	armed  atomic.Bool // not under mu, so that CONFIG SET never waits for a patrol

	mu        sync.Mutex
	overSince map[*client.Client]clock.Time
	stopped   bool
}

func (w *watchdog) start(server *command.Server) {
	w.server = server
	w.alarm = server.Clock.NewAlarm(w.patrol)
}

func (w *watchdog) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopped = true
	w.alarm.Stop()
}

func (w *watchdog) arm() {
	if cfg := w.server.Config.Current(); cfg.Timeout > 0 || cfg.ClientOutputBufferLimit.Normal.Soft > 0 {
		w.schedule()
	}
}

// schedule leaves an alarm that is set as it is, or frequent calls would put the patrol off for ever.
func (w *watchdog) schedule() {
	if w.armed.CompareAndSwap(false, true) {
		w.alarm.Set(w.server.Clock.Now().Add(housekeepingPeriod))
	}
}

// isWaiting reports whether a client is silent because it expects to hear from the server.
func isWaiting(c *client.Client, a *client.Activity) bool {
	return a.Blocked || c.IsSubscriber() || c.Monitor.IsOn() || c.Postponed.IsWaiting()
}

func (w *watchdog) patrol() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stopped {
		return
	}
	cfg, now := w.server.Config.Current(), clock.Now(w.server.Clock)
	w.armed.Store(false)
	overSince := map[*client.Client]clock.Time{}
	for _, c := range w.server.Clients.All() {
		activity, limit := c.Activity(), outputClass(cfg, c)
		if cfg.Timeout > 0 && c.Role() == client.Ordinary && !activity.Busy &&
			!isWaiting(c, &activity) && now.Sub(activity.LastActive) > cfg.Timeout {
			w.server.Log.Debug("Closing an idle client", "client", c.Addr)
			w.server.Clients.Kill(c)
		}
		if limit.Soft == 0 || int64(activity.Output) < limit.Soft {
			continue
		}
		since, known := w.overSince[c]
		if !known {
			since = now
		}
		overSince[c] = since
		if now.Sub(since) > limit.SoftFor && w.server.Clients.Kill(c) {
			w.server.Log.Warn("Closing a client that stayed over the soft output limit", "client", c.Addr, "limit", limit.Soft)
			w.server.Stats.Lane(0).Add(stats.OutputLimitDisconnections, 1)
		}
	}
	if w.overSince = overSince; len(overSince) > 0 {
		w.schedule()
	}
	w.arm()
}
