//go:build linux

package bench

import (
	"context"
	"fmt"
	"time"

	"github.com/sorrel-db/sorrel/internal/bench/load"
)

const (
	// grownScale times the number of keys is the size of the big keyspace.
	grownScale     = 10
	idleScale      = 10 // durations
	stallValueSize = 32
	hugeValueSize  = 256 * mB
)

func stallRows(keys int) []stallRow {
	grown := grownScale * keys
	const fewPattern, fewMatches = "plain:0000012?", 10
	return []stallRow{
		{"idle", prepareIdle},
		{fmt.Sprintf("grow to %d keys", grown), onEmpty(grown, set(stallValueSize))},
		{"KEYS matching a few", prepareKeys(fewPattern, fewMatches)},
		{"KEYS matching all", prepareKeys("*", grown)},
		{"FLUSHALL", prepareFlush},
		{fmt.Sprintf("%d keys expire at once", keys), prepareExpiry},
		{"SET 256 MB", onEmpty(1, set(hugeValueSize))},
		{"GET 256 MB", onHugeValue(get(hugeValueSize))},
		{"BITCOUNT 256 MB", onHugeValue(load.Step{Command: "BITCOUNT plain:{key}", Reply: ":{number}"})},
		{fmt.Sprintf("DEL a set of %d", 5*keys), onCollections(holding(sets().single(5*keys)), load.Step{Command: "DEL first none:{key}", Reply: ":1"})},
		{fmt.Sprintf("ZUNIONSTORE two of %d", 2*keys), onCollections(
			overlapping(sortedSets().single(2*keys)),
			load.Step{Command: "ZUNIONSTORE union:{key} 2 first other", Reply: integer(3 * keys)},
		)},
	}
}

// stage is the server that one round's rows run on, one after another.
type stage struct {
	*server
	keys       int
	duration   time.Duration
	generators []*load.Generator
}

// hold leaves the server with just so many strings. Rows that hold as many keys
// hold the same ones, so the count tells whether they are there already.
func (st *stage) hold(ctx context.Context, keys, size int) error {
	held, err := st.control.DBSize(ctx).Result()
	if err != nil || int(held) == keys {
		return err
	}
	if err := st.control.FlushAll(ctx).Err(); err != nil || keys == 0 {
		return err
	}
	return st.sweep(keys, set(size))
}

// sweepJob connects and builds the requests now, to send them under the probe.
func (st *stage) sweepJob(keys int, step load.Step) (job, error) {
	g, err := st.dialSweep(keys, step)
	if err != nil {
		return job{}, err
	}
	st.generators = append(st.generators, g)
	return job{run: g.Sweep}, nil
}

func (st *stage) closeGenerators() {
	for _, g := range st.generators {
		g.Close()
	}
	st.generators = nil
}

func prepareIdle(_ context.Context, st *stage) (job, error) {
	return job{run: func() error {
		time.Sleep(idleScale * st.duration)
		return nil
	}}, nil
}

func onEmpty(keys int, step load.Step) func(context.Context, *stage) (job, error) {
	return func(ctx context.Context, st *stage) (job, error) {
		if err := st.hold(ctx, 0, 0); err != nil {
			return job{}, err
		}
		return st.sweepJob(keys, step)
	}
}

func onHugeValue(step load.Step) func(context.Context, *stage) (job, error) {
	return func(ctx context.Context, st *stage) (job, error) {
		if err := st.hold(ctx, 1, hugeValueSize); err != nil {
			return job{}, err
		}
		return st.sweepJob(1, step)
	}
}

func onCollections(data *collections, step load.Step) func(context.Context, *stage) (job, error) {
	return func(ctx context.Context, st *stage) (job, error) {
		if err := st.hold(ctx, 0, 0); err != nil {
			return job{}, err
		}
		if err := data.fill(ctx, st.server, st.keys); err != nil {
			return job{}, err
		}
		return st.sweepJob(1, step)
	}
}

func prepareKeys(pattern string, matches int) func(context.Context, *stage) (job, error) {
	return func(ctx context.Context, st *stage) (job, error) {
		return job{run: func() error {
			names, err := st.control.Keys(ctx, pattern).Result()
			return expect("KEYS", len(names), matches, err)
		}}, st.hold(ctx, grownScale*st.keys, stallValueSize)
	}
}

func prepareFlush(ctx context.Context, st *stage) (job, error) {
	return job{run: func() error {
		if err := st.control.FlushAll(ctx).Err(); err != nil {
			return err
		}
		return st.expectKeys(ctx, 0)
	}}, st.hold(ctx, grownScale*st.keys, stallValueSize)
}

// prepareExpiry gives all keys one deadline. The job lasts from then until they
// are gone, with nobody reading them.
func prepareExpiry(ctx context.Context, st *stage) (job, error) {
	began := time.Now()
	if err := st.hold(ctx, st.keys, stallValueSize); err != nil {
		return job{}, err
	}
	// Setting the deadlines takes about as long as making the keys did.
	deadline := time.Now().Add(3*time.Since(began) + time.Second).Truncate(time.Millisecond)
	expire := load.Step{Command: fmt.Sprint("PEXPIREAT plain:{key} ", deadline.UnixMilli()), Reply: ":1"}
	return job{at: deadline, run: func() error { return st.awaitEmpty(ctx) }}, st.sweep(st.keys, expire)
}

func (st *stage) awaitEmpty(ctx context.Context) error {
	const limit, interval = 2 * time.Minute, 2 * time.Millisecond
	for began := time.Now(); time.Since(began) < limit; time.Sleep(interval) {
		if left, err := st.control.DBSize(ctx).Result(); err != nil || left == 0 {
			return err
		}
	}
	return fmt.Errorf("expired keys remain after %v", limit)
}
