//go:build linux

package bench

import "github.com/sorrel-db/sorrel/internal/bench/load"

// slidingWindowRow is a rate limiter as it is usually written. A window holds one call, since the load has no clock.
func slidingWindowRow() speedRow {
	const queued = "+QUEUED"
	steps := []load.Step{
		{Command: "MULTI", Reply: "+OK"},
		{Command: "ZREMRANGEBYSCORE window:{key} 0 1700000000000", Reply: queued},
		{Command: "ZADD window:{same} 1700000000000 call:{same}", Reply: queued},
		{Command: "ZCARD window:{same}", Reply: queued},
		{Command: "PEXPIRE window:{same} 3600000", Reply: queued},
		{Command: "EXEC", Reply: "*4 " + anyInteger + " :1 :1 :1"},
	}
	return speedRow{operation: operation{name: "MULTI sliding window", data: plainStrings(8), steps: steps}, conns: usualConns, depth: 4 * len(steps)}
}
