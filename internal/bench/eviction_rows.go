//go:build linux

package bench

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/sorrel-db/sorrel/internal/bench/host"
	"github.com/sorrel-db/sorrel/internal/bench/load"
)

const (
	cacheLimit = 64 * mB
	// A trace draws from traceScale times the keys, as many times in each half.
	traceScale = 4
	traceBatch = 256
	zipfSkew   = 1.01
)

// A trace is a client that reads keys, and sets those that it misses.
type trace struct {
	policy       string
	size, second int  // of the values in each half
	logged       bool // whether the append-only file is on
}

func traces() (all []trace) {
	for _, logged := range []bool{false, true} {
		all = append(all, trace{"allkeys-lru", 100, 100, logged}, trace{"allkeys-lfu", 100, 100, logged},
			trace{"allkeys-lru", 100, kB, logged}, trace{"allkeys-lfu", kB, 100, logged})
	}
	return all
}

func (b *bench) eviction(ctx context.Context) error {
	note := fmt.Sprintf("maxmemory is %d MB. A client reads keys drawn from %d by Zipf's law (s = %g) and sets those that it misses. Misses are of the second half.",
		cacheLimit/mB, traceScale*b.Keys, zipfSkew)
	t := b.newTable("Caching", note, metric{"Misses, %", lower}, metric{"Peak RSS growth / limit", lower})
	for _, tr := range traces() {
		name := fmt.Sprintf("%s, %s", tr.policy, formatSize(tr.size))
		if tr.second != tr.size {
			name += " then " + formatSize(tr.second)
		}
		if tr.logged {
			name += ", AOF"
		}
		if err := b.compareFresh(ctx, t, name, func(s *server) (sample, error) { return b.follow(ctx, s, tr) }); err != nil {
			return err
		}
	}
	if err := b.evictingWrites(ctx); err != nil {
		return err
	}
	return b.compaction(ctx)
}

func limitMemory(ctx context.Context, s *server, policy string, limit int) error {
	return s.control.Do(ctx, "CONFIG", "SET", "maxmemory", limit, "maxmemory-policy", policy).Err()
}

func (b *bench) follow(ctx context.Context, s *server, tr trace) (sample, error) {
	empty, err := host.RSS(s.PID)
	if err := errors.Join(err, limitMemory(ctx, s, tr.policy, cacheLimit)); err != nil {
		return nil, err
	}
	if tr.logged {
		if err := s.control.ConfigSet(ctx, "appendonly", "yes").Err(); err != nil {
			return nil, err
		}
	}
	zipf := rand.NewZipf(rand.New(rand.NewPCG(b.Seed, 0)), zipfSkew, 1, uint64(traceScale*b.Keys))
	var misses, reads int
	peak := empty
	for _, size := range []int{tr.size, tr.second} {
		// Values of a new size come under new names, as after a change to an application.
		prefix, value := strconv.Itoa(size)+":", strings.Repeat("v", size)
		for misses, reads = 0, 0; reads < traceScale*b.Keys; reads += traceBatch {
			keys := make([]string, traceBatch)
			for i := range keys {
				keys[i] = fmt.Sprintf("%s%010d", prefix, zipf.Uint64())
			}
			missed, err := readThrough(ctx, s.control, keys, value)
			if s.name != sorrelName && redis.HasErrorPrefix(err, "OOM") {
				err = nil // Redis refuses a write now and then, though it has keys to evict
			}
			rss, rssErr := host.RSS(s.PID)
			if err := errors.Join(err, rssErr); err != nil {
				return nil, err
			}
			misses, peak = misses+missed, max(peak, rss)
		}
	}
	return sample{100 * float64(misses) / float64(reads), (peak - empty) / cacheLimit}, nil
}

func readThrough(ctx context.Context, client *redis.Client, keys []string, value string) (misses int, err error) {
	found, err := client.MGet(ctx, keys...).Result()
	if err != nil {
		return 0, err
	}
	writes, err := client.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		for i, key := range keys {
			if found[i] == nil {
				pipe.Set(ctx, key, value, 0)
			}
		}
		return nil
	})
	return len(writes), err
}

// fullCache is a server that has room for a small share of the keys that will be written.
type fullCache struct{ policy string }

func (c fullCache) used(keys int) int { return 10 * keys }

func (c fullCache) fill(ctx context.Context, s *server, keys int) error {
	return errors.Join(limitMemory(ctx, s, c.policy, cacheLimit), s.sweep(2*keys, set(usualSize)))
}

func (b *bench) evictingWrites(ctx context.Context) (err error) {
	f := &fleet{bench: b}
	defer func() { err = errors.Join(err, f.stop()) }()
	var rows []speedRow
	for _, policy := range []string{"allkeys-lru", "allkeys-lfu"} {
		op := operation{name: "SET under " + policy, data: fullCache{policy}, steps: []load.Step{set(usualSize)}}
		rows = append(rows, speedRow{operation: op, conns: usualConns, depth: 16})
	}
	return f.compareSpeeds(ctx, b.newSpeedTable("Evicting", "Nine writes in ten, or more, add a key to a full cache."), rows, b.Duration)
}
