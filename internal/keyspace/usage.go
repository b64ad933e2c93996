package keyspace

import (
	"math/rand/v2"
	"time"

	"github.com/sorrel-db/sorrel/internal/clock"
)

// A UsagePolicy says what is remembered about the use of each key.
type UsagePolicy struct {
	// Frequency asks for how often a key is used, instead of how lately.
	Frequency bool
	// LogFactor slows the counter: the higher, the more uses it takes to rise.
	LogFactor int
	// DecayMinutes is how long an unused key takes to lose one count, or 0 for never.
	DecayMinutes int
}

// SetUsagePolicy takes effect with the next transaction. Keys adjust as they are used.
func (ks *Keyspace) SetUsagePolicy(p UsagePolicy) { ks.usage.Store(&p) }

// usage is 24 bits: the second of the last use, or its minute above an 8-bit logarithmic counter.
type usage uint32

const (
	usageRange   = 1 << 24
	minuteRange  = 1 << 16
	initialCount = 5 // so that a new key is not the first to go
	maxCount     = 0xFF
)

func secondOf(now clock.Time) usage { return usage(uint64(now) / 1000 % usageRange) }
func minuteOf(now clock.Time) usage { return usage(uint64(now) / 60_000 % minuteRange) }

// first returns the usage of a key that was just created.
func (p *UsagePolicy) first(now clock.Time) usage {
	if p.Frequency {
		return minuteOf(now)<<8 | initialCount
	}
	return secondOf(now)
}

// next returns a usage after one more use.
func (p *UsagePolicy) next(u usage, now clock.Time) usage {
	if !p.Frequency {
		return secondOf(now)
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
	return time.Duration((secondOf(now)-u)%usageRange) * time.Second
}
