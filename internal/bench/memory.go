//go:build linux

package bench

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/sorrel-db/sorrel/internal/bench/host"
	"github.com/sorrel-db/sorrel/internal/bench/load"
)

// settleScale times the duration is how long a server rests before its RSS is read.
const settleScale = 3

// memoryRow is a kind of key to weigh.
type memoryRow struct {
	name       string
	valueBytes float64 // the mean, as the user wrote it
	create     []load.Step
}

func memoryRows() []memoryRow {
	return []memoryRow{
		{"strings 8 B", 8, []load.Step{set(8)}},
		{"strings 32 B", 32, []load.Step{set(32)}},
		{"strings 100 B", 100, []load.Step{set(100)}},
		mixedStrings(),
		{"strings 32 B with TTL", 32, []load.Step{setEx(32)}},
		{"counters", 5, []load.Step{{Command: "INCRBY count:{key} 12345", Reply: ":12345"}}},
	}
}

// mixedStrings interleaves sizes that are spread evenly on a logarithmic scale,
// so that no allocator's size classes are favoured.
func mixedStrings() memoryRow {
	const sizes, least, most = 64, 8, 512
	row := memoryRow{name: fmt.Sprintf("strings %d-%d B", least, most)}
	for i := range sizes {
		size := math.Round(least * math.Pow(most/least, float64(i)/(sizes-1)))
		row.valueBytes += size / sizes
		row.create = append(row.create, set(int(size)))
	}
	return row
}

func (b *bench) memory(ctx context.Context) error {
	t := b.newTable("Memory", "Overhead is the growth of a fresh server's RSS, less the bytes of the keys and values.",
		metric{"Overhead, B/key", lower}, metric{"RSS, MB", lower})
	for _, row := range memoryRows() {
		for _, keys := range []int{b.Keys, 3 * b.Keys} {
			weigh := func(s *server) (sample, error) {
				return b.weigh(s, keys, keySize+row.valueBytes, func() error {
					if err := s.sweep(keys, row.create...); err != nil {
						return err
					}
					return s.expectKeys(ctx, keys)
				})
			}
			if err := b.compareFresh(ctx, t, fmt.Sprintf("%s, %d keys", row.name, keys), weigh); err != nil {
				return err
			}
		}
	}
	if err := t.summarize(); err != nil {
		return err
	}
	if err := b.collectionMemory(ctx); err != nil {
		return err
	}
	t = b.newTable("Idle memory", "A fresh server with no keys.", metric{"RSS, MB", lower})
	return b.compareFresh(ctx, t, "idle", func(s *server) (sample, error) {
		rss, err := b.settledRSS(s)
		return sample{rss / mB}, err
	})
}

func (b *bench) collectionMemory(ctx context.Context) error {
	t := b.newTable("Memory of collections", "Overhead is for each key of the small collections, and each element of the large ones.",
		metric{"Overhead, B", lower}, metric{"RSS, MB", lower})
	rows := []collection{hashes().spread(b.Keys, 3), integerSets().spread(b.Keys, smallSize)}
	for _, k := range []kind{hashes(), sets(), sortedSets(), lists(), streams()} {
		rows = append(rows, k.spread(b.Keys, smallSize), k.single(b.Keys))
	}
	for _, c := range rows {
		name, units, ownBytes := fmt.Sprintf("%s of %d", c.name, c.size), c.size, c.ownBytes
		if c.keys > 1 {
			name, units, ownBytes = fmt.Sprintf("%s, %d keys", name, c.keys), c.keys, keySize+c.size*c.ownBytes
		}
		weigh := func(s *server) (sample, error) {
			return b.weigh(s, units, float64(ownBytes), func() error { return holding(c).fill(ctx, s, b.Keys) })
		}
		if err := b.compareFresh(ctx, t, name, weigh); err != nil {
			return err
		}
	}
	return t.summarize()
}

// compareFresh measures a row once on a fresh copy of each server, if it is chosen.
func (b *bench) compareFresh(ctx context.Context, t *table, row string, measure func(*server) (sample, error)) error {
	if !b.Rows.MatchString(row) {
		return nil
	}
	samples := make([][]sample, len(b.programs))
	err := b.inTurns(ctx, 1, func(i int) error {
		return b.withFresh(b.programs[i], func(s *server) error {
			figures, err := measure(s)
			samples[i] = []sample{figures}
			return err
		})
	})
	if err != nil {
		return fmt.Errorf("%s: %w", row, err)
	}
	return t.add(row, samples)
}

// weigh gives the overhead of each of the units that fill creates, and the RSS.
func (b *bench) weigh(s *server, units int, ownBytes float64, fill func() error) (sample, error) {
	empty, err := host.RSS(s.PID)
	if err != nil {
		return nil, err
	}
	if err := fill(); err != nil {
		return nil, err
	}
	full, err := b.settledRSS(s)
	return sample{(full-empty)/float64(units) - ownBytes, full / mB}, err
}

func (b *bench) settledRSS(s *server) (float64, error) {
	time.Sleep(settleScale * b.Duration)
	return host.RSS(s.PID)
}
