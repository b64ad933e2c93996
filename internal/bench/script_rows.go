//go:build linux

package bench

import (
	"context"
	"errors"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/sorrel-db/sorrel/internal/bench/load"
)

const (
	decrementScript = `local stock = tonumber(redis.call('GET', KEYS[1]))
		if stock < tonumber(ARGV[1]) then return 0 end
		redis.call('DECRBY', KEYS[1], ARGV[1])
		return 1`
	unlockScript = `if redis.call('GET', KEYS[1]) == ARGV[1] then return redis.call('DEL', KEYS[1]) end
		return 0`
	jsonScript = `local job = cjson.decode(redis.call('GET', KEYS[1]))
		job.attempts = job.attempts + 1
		redis.call('SET', KEYS[1], cjson.encode(job))
		return job.attempts`
	// undeclaredScript names its keys as job queues do.
	undeclaredScript = `local key = ARGV[1] .. ARGV[2]
		if redis.call('EXISTS', key) == 0 then return 0 end
		redis.call('DECRBY', key, 1)
		return 1`
	loopScript = `local sum = 0
		for i = 1, 10000 do sum = sum + i % 7 end
		return sum`
)

// scripted is a dataset on servers that have cached the scripts.
type scripted struct{ dataset }

func (d scripted) fill(ctx context.Context, s *server, keys int) error {
	for _, source := range []string{decrementScript, unlockScript, jsonScript, undeclaredScript, loopScript} {
		if err := s.control.ScriptLoad(ctx, source).Err(); err != nil {
			return err
		}
	}
	return d.dataset.fill(ctx, s, keys)
}

func evalSHA(source string, args ...string) string {
	return "EVALSHA " + redis.NewScript(source).Hash() + " " + strings.Join(args, " ")
}

func scriptRows() (rows []speedRow) {
	const job = `{"name":"send-mail","attempts":0,"delay":1500,"tags":["urgent","retry"],"to":"someone@example.com"}`
	holding := func(command string) scripted {
		return scripted{dataset{load.Step{Command: command, Reply: "+OK"}, len(command)}}
	}
	stock := holding("SET stock:{key} 1000000000")
	for _, op := range []operation{
		{name: "stock decrement", data: stock, steps: []load.Step{{Command: evalSHA(decrementScript, "1 stock:{key} 1"), Reply: ":1"}}},
		{name: "undeclared keys", data: stock, steps: []load.Step{{Command: evalSHA(undeclaredScript, "0 stock: {key}"), Reply: ":1"}}},
		{name: "compare-and-delete", data: stock, steps: lockAndUnlock(evalSHA(unlockScript, "1 mutex:{same} {value:16}"))},
		{
			name: "cjson round trip", data: holding("SET tasks:{key} " + job),
			steps: []load.Step{{Command: evalSHA(jsonScript, "1 tasks:{key}"), Reply: anyInteger}},
		},
	} {
		for _, depth := range []int{16, 64} {
			rows = append(rows, speedRow{operation: op, conns: usualConns, depth: depth})
		}
	}
	return append(rows, slidingWindowRow())
}

func loopRows() []speedRow {
	loop := operation{name: "Lua loop of 10,000", data: scripted{plainStrings(8)}, steps: []load.Step{{Command: evalSHA(loopScript, "0"), Reply: ":29998"}}}
	return []speedRow{{operation: loop, conns: 1, depth: 1}}
}

func (b *bench) scripts(ctx context.Context) (err error) {
	f := &fleet{bench: b}
	defer func() { err = errors.Join(err, f.stop()) }()
	typical := b.newSpeedTable("Scripts and transactions", "A script is called by EVALSHA. The lock that one deletes is taken by a SET.")
	if err := errors.Join(f.compareSpeeds(ctx, typical, scriptRows(), b.Duration), typical.summarize()); err != nil {
		return err
	}
	return f.compareSpeeds(ctx, b.newSpeedTable("Lua alone", "The script calls no command."), loopRows(), b.Duration)
}
