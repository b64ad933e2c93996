package council

import (
	"time"

	"github.com/sorrel-db/sorrel/internal/failover"
)

const (
	// storesRemembered is how many times its own length a slow store counts for.
	storesRemembered = 20
	// beatsPerTimeout fits the longest wait for a leader into the node timeout.
	beatsPerTimeout = 10
)

// A pace slows Raft's clock to suit the disk. A node is silent while it stores a vote or an entry,
// so if that took longer than the others wait for a leader, no election would ever end.
type pace struct {
	store     time.Duration // the slowest of late
	slowUntil failover.Instant
	beatAt    failover.Instant
}

// Stored takes how long the shell has just needed for an [Output.Store].
func (c *Council) Stored(now failover.Instant, took time.Duration) {
	if p := &c.pace; took >= p.store || now >= p.slowUntil {
		p.store, p.slowUntil = took, now+storesRemembered*took
	}
}

// allowsBeat reports whether Raft may tick now. It waits for a leader for five ticks at least, which is over two stores.
func (p *pace) allowsBeat(now failover.Instant, timeout time.Duration) bool {
	if now < p.slowUntil && now-p.beatAt < min(p.store/2, timeout/beatsPerTimeout)-TickInterval/2 {
		return false
	}
	p.beatAt = now
	return true
}
