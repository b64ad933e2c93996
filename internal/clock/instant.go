package clock

import "time"

// An Instant is a reading of the machine's monotonic clock, which is never 0. It is for measuring
// how long work takes, which is the same however a test moves its Clock.
type Instant int64

// origin lets a reading cost one look at the machine's clocks, where time.Now takes two.
var origin = time.Now()

// Mark returns the present instant.
func Mark() Instant { return Instant(time.Since(origin)) + 1 }

// Elapsed returns the time since the instant.
func (i Instant) Elapsed() time.Duration { return time.Duration(Mark() - i) }
