package keyspace

import (
	"math/rand/v2"
	"time"

	"github.com/sorrel-db/sorrel/internal/clock"
)

// A UsagePolicy says what is remembered about the use of each key, and which are evicted.
type UsagePolicy struct {
	Ranking Ranking
	// VolatileOnly spares the keys that have no deadline.
	VolatileOnly bool
	// Samples is half of how many keys are looked at for each that is evicted.
	Samples int
	// LogFactor slows the counter: the higher, the more uses it takes to rise.
	LogFactor int
	// DecayMinutes is how long an unused key takes to lose one count, or 0 for never.
	DecayMinutes int
}

// SetUsagePolicy takes effect with the next transaction. Keys adjust as they are used.
func (ks *Keyspace) SetUsagePolicy(p UsagePolicy) {
	if p.Ranking == LeastRecentlyModified {
		ks.observers.Add(1)
	}
	if ks.usage.Swap(&p).Ranking == LeastRecentlyModified {
		ks.observers.Add(-1)
	}
}

// CountsUses reports whether keys remember how often they are used, instead of how lately.
func (p *UsagePolicy) CountsUses() bool { return p.Ranking == LeastFrequentlyUsed }

// usage is 24 bits: the second of the last use above a bit that says that the key has been
// used since it was created, or else the minute of that above an 8-bit logarithmic counter.
type usage uint32

const (
	secondRange  = 1 << 23
	reused       = 1
	minuteRange  = 1 << 16
	initialCount = 5 // so that a new key is not the first to go
	maxCount     = 0xFF
)

func secondOf(now clock.Time) usage { return usage(uint64(now) / 1000 % secondRange) }
func minuteOf(now clock.Time) usage { return usage(uint64(now) / 60_000 % minuteRange) }

// first returns the usage of a key that was just created.
func (p *UsagePolicy) first(now clock.Time) usage {
	if p.CountsUses() {
		return minuteOf(now)<<8 | initialCount
	}
	return secondOf(now) << 1
}

// next returns a usage after one more use.
func (p *UsagePolicy) next(u usage, now clock.Time) usage {
	if p.Ranking != LeastFrequentlyUsed && p.Ranking != LeastRecentlyModified {
		return secondOf(now)<<1 | reused
	}
	return p.nextRare(u, now)
}

func (p *UsagePolicy) nextRare(u usage, now clock.Time) usage {
	if !p.CountsUses() {
		return u
	}
	count := p.count(u, now)
	if count < maxCount && rand.IntN(max(0, count-initialCount)*p.LogFactor+1) == 0 {
		count++
	}
	return minuteOf(now)<<8 | usage(count)
}

func (p *UsagePolicy) count(u usage, now clock.Time) int {
	count := int(u & maxCount)
	if p.DecayMinutes > 0 {
		count -= int((minuteOf(now)-u>>8)%minuteRange) / p.DecayMinutes
	}
	return max(0, count)
}

func (u usage) idle(now clock.Time) time.Duration {
	return time.Duration((secondOf(now)-u>>1)%secondRange) * time.Second
}

// staleness is a key's idle time, in which one that was never used again ages four
// times as fast. Most such keys never will be, and a scan leaves nothing else behind.
func (u usage) staleness(now clock.Time) uint64 {
	halfSeconds := 2*uint64(u.idle(now)/time.Second) + 1
	if u&reused == 0 {
		return 4 * halfSeconds
	}
	return halfSeconds
}

// rarity is higher for a lower count, and then for a longer time unused.
func (p *UsagePolicy) rarity(u usage, now clock.Time) uint64 {
	return uint64(maxCount-p.count(u, now))*minuteRange + uint64((minuteOf(now)-u>>8)%minuteRange)
}
