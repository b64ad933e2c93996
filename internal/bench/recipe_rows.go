//go:build linux

package bench

import (
	"context"
	"errors"
	"fmt"

	"github.com/sorrel-db/sorrel/internal/bench/load"
)

// The shortest scripts that do the same as Sorrel's commands, by the server's clock.
const (
	scriptNow = `local time = redis.call('TIME')
		local now = time[1] * 1000 + math.floor(time[2] / 1000)
		`
	acquireScript = `if redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) then return redis.call('INCR', KEYS[2]) end
		return false`
	extendScript = `if redis.call('GET', KEYS[1]) == ARGV[1] then return redis.call('PEXPIRE', KEYS[1], ARGV[2]) end
		return 0`
	delayScript = scriptNow + `return redis.call('ZADD', KEYS[1], now + ARGV[1], ARGV[2])`
	takeScript  = scriptNow + `local due = redis.call('ZRANGE', KEYS[1], '-inf', now, 'BYSCORE', 'LIMIT', 0, 1)
		if due[1] then redis.call('ZADD', KEYS[1], now + ARGV[1], due[1]) end
		return due`
	windowScript = scriptNow + `redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now - ARGV[2])
		local left = ARGV[1] - redis.call('ZCARD', KEYS[1])
		if left < 1 then return {0, 0, redis.call('ZRANGE', KEYS[1], 0, 0, 'WITHSCORES')[2] + ARGV[2] - now} end
		redis.call('ZADD', KEYS[1], now, time[1] .. time[2])
		redis.call('PEXPIRE', KEYS[1], ARGV[2])
		return {1, left - 1, 0}`
	throttleScript = scriptNow + `local size, interval = ARGV[1] + 1, 1000 * ARGV[3] / ARGV[2]
		local backlog = math.max((redis.call('GET', KEYS[1]) or 0) - now, 0) + interval
		local excess = backlog - size * interval
		if excess > 0 then return {1, size, 0, math.ceil(excess / 1000), math.ceil((backlog - interval) / 1000)} end
		redis.call('SET', KEYS[1], now + backlog, 'PX', math.ceil(backlog))
		return {0, size, math.floor(-excess / interval), -1, math.ceil(backlog / 1000)}`
)

const (
	recipeDepth = 32
	// recipeKeys is how many locks, jobs or limited users there are.
	recipeKeys = 100_000
)

// recipeData is a queue of jobs that are all due, locks that are held, and the scripts.
type recipeData struct{}

func (recipeData) used(int) int { return recipeKeys }

func (recipeData) fill(ctx context.Context, s *server, keys int) error {
	for _, source := range []string{acquireScript, extendScript, unlockScript, delayScript, takeScript, windowScript, throttleScript} {
		if err := s.control.ScriptLoad(ctx, source).Err(); err != nil {
			return err
		}
	}
	if err := holding(sortedSets().single(recipeKeys)).fill(ctx, s, keys); err != nil {
		return err
	}
	if s.name == sorrelName {
		return s.sweep(recipeKeys, load.Step{Command: "LOCK.ACQUIRE lease:{key} {value:16} 3600000", Reply: anyInteger})
	}
	return s.sweep(recipeKeys, load.Step{Command: "SET lease:{key} {value:16} PX 3600000", Reply: "+OK"})
}

// A recipeRow is some calls of Sorrel's commands, and what the peers run in their place.
type recipeRow struct {
	name         string
	ours, theirs []load.Step
}

func recipeRows() []recipeRow {
	// versus is a row of one call.
	versus := func(name, ours, script, reply string) recipeRow {
		return recipeRow{name, []load.Step{{Command: ours, Reply: reply}}, []load.Step{{Command: script, Reply: reply}}}
	}
	window := versus("WINDOW.HIT", "WINDOW.HIT limit:{key} 1000 1000", evalSHA(windowScript, "1 limit:{key} 1000 1000"), "*3 :1 :{number} :0")
	return []recipeRow{
		{
			"LOCK.ACQUIRE and RELEASE",
			[]load.Step{
				{Command: "LOCK.ACQUIRE mutex:{key} {value:16} 30000", Reply: anyInteger},
				{Command: "LOCK.RELEASE mutex:{same} {value:16}", Reply: ":1"},
			},
			[]load.Step{
				{Command: evalSHA(acquireScript, "2 mutex:{key} tokens {value:16} 30000"), Reply: anyInteger},
				{Command: evalSHA(unlockScript, "1 mutex:{same} {value:16}"), Reply: ":1"},
			},
		},
		versus("LOCK.EXTEND", "LOCK.EXTEND lease:{key} {value:16} 3600000", evalSHA(extendScript, "1 lease:{key} {value:16} 3600000"), ":1"),
		versus("DELAY.TAKE", "DELAY.TAKE first 1", evalSHA(takeScript, "1 first 1"), "*1 $14 item:{number}"),
		versus("DELAY.ADD", "DELAY.ADD first 0 item:0{key}", evalSHA(delayScript, "1 first 0 item:0{key}"), ":0"),
		window,
		{"WINDOW.HIT against MULTI", window.ours, slidingWindowRow().steps},
		versus("CL.THROTTLE", "CL.THROTTLE meter:{key} 9999 10 1", evalSHA(throttleScript, "1 meter:{key} 9999 10 1"),
			"*5 :0 :10000 :{number} :-1 :{number}"),
	}
}

func (b *bench) recipes(ctx context.Context) error {
	if err := b.recipeSpeeds(ctx); err != nil {
		return err
	}
	return b.recipeDelays(ctx)
}

func (b *bench) recipeSpeeds(ctx context.Context) (err error) {
	f := &fleet{bench: b}
	defer func() { err = errors.Join(err, f.stop()) }()
	t := b.newTable("Locks, queues and limits", "Sorrel runs its own command. The peers run a script that does the same, or a MULTI block, as one call.",
		metric{"1000 calls/s", higher}, metric{"Server CPU, ns/call", lower})
	for _, row := range recipeRows() {
		measure := func(s *server) (sample, error) {
			steps := row.theirs
			if s.name == sorrelName {
				steps = row.ours
			}
			perCall := len(steps) / len(row.ours)
			calls := speedRow{operation: operation{data: recipeData{}, steps: steps}, conns: usualConns, depth: recipeDepth * perCall}
			figures, err := f.measureSpeed(s, calls, b.Duration)
			if err != nil {
				return nil, err
			}
			return sample{figures[0] / float64(perCall), figures[1] * float64(perCall)}, nil
		}
		if err := f.compare(ctx, t, fmt.Sprintf("%s, %d deep", row.name, recipeDepth), recipeData{}, measure); err != nil {
			return err
		}
	}
	return t.summarize()
}
