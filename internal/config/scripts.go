package config

import (
	"math"
	"time"
)

// scriptSettings declares the settings of scripts.
var scriptSettings = []setting{
	field("busy-reply-threshold", largeCount, 5000, func(c *Config) *int { return &c.BusyReplyMillis },
		"Milliseconds that a script may run before other clients get BUSY and may kill it. 0 means for ever.").alias("lua-time-limit"),
}

// BusyReplyThreshold returns BusyReplyMillis as a duration.
func (c *Config) BusyReplyThreshold() time.Duration {
	return time.Duration(min(c.BusyReplyMillis, math.MaxInt64/int(time.Millisecond))) * time.Millisecond
}
