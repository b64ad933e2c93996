//go:build linux

package bench

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/sorrel-db/sorrel/internal/bench/host"
)

const (
	// compactionScale times the duration is how long a server has to give back the memory of deleted keys.
	compactionScale = 30
	// The collections get their members a few at a time and in turns, so that those of different keys lie together.
	thinnedMembers = 1000
	membersPerTurn = 20
)

// A crop is keys of one kind, of which most will be deleted.
type crop struct {
	name string
	keys int
	fill func(s *server, keys int) error
}

func plainKey(n int) string { return fmt.Sprintf("plain:%08d", n) }

func (b *bench) compaction(ctx context.Context) error {
	t := b.newTable("Memory after deletes", fmt.Sprintf("RSS, %v after a random 90%% of the keys were deleted.", compactionScale*b.Duration),
		metric{"RSS, MB", lower}, metric{"RSS / a fresh load of the rest", lower})
	collections := max(10, 5*b.Keys/thinnedMembers)
	for _, c := range []crop{
		{"strings of 100 B", 5 * b.Keys, func(s *server, keys int) error { return s.sweep(keys, set(100)) }},
		{fmt.Sprintf("hashes of %d fields", thinnedMembers), collections, interleaved(ctx, "HSET")},
		{fmt.Sprintf("sorted sets of %d members", thinnedMembers), collections, interleaved(ctx, "ZADD")},
	} {
		err := b.compareFresh(ctx, t, fmt.Sprint(c.keys, " ", c.name), func(s *server) (sample, error) { return b.thinOut(ctx, s, c) })
		if err != nil {
			return err
		}
	}
	return nil
}

// interleaved fills collections with a command that takes pairs of a number and a text.
func interleaved(ctx context.Context, command string) func(*server, int) error {
	return func(s *server, keys int) (err error) {
		for first := 0; first < thinnedMembers && err == nil; first += membersPerTurn {
			var pairs []any
			for n := first; n < first+membersPerTurn; n++ {
				pairs = append(pairs, n, fmt.Sprintf("%032d", n))
			}
			_, err = s.control.Pipelined(ctx, func(pipe redis.Pipeliner) error {
				for key := range keys {
					pipe.Do(ctx, append([]any{command, plainKey(key)}, pairs...)...)
				}
				return nil
			})
		}
		return err
	}
}

func (b *bench) thinOut(ctx context.Context, s *server, c crop) (sample, error) {
	const keysPerDelete = 1000
	left := c.keys / 10
	if err := c.fill(s, c.keys); err != nil {
		return nil, err
	}
	for doomed := range slices.Chunk(rand.New(rand.NewPCG(b.Seed, 0)).Perm(c.keys)[left:], keysPerDelete) {
		names := make([]string, len(doomed))
		for i, n := range doomed {
			names[i] = plainKey(n)
		}
		if err := s.control.Del(ctx, names...).Err(); err != nil {
			return nil, err
		}
	}
	time.Sleep(compactionScale * b.Duration)
	thinned, err := host.RSS(s.PID)
	if err := errors.Join(err, s.expectKeys(ctx, left)); err != nil {
		return nil, err
	}
	var fresh float64
	err = b.withFresh(b.programs[slices.Index(b.Servers, s.name)], func(other *server) (err error) {
		if err = c.fill(other, left); err == nil {
			fresh, err = b.settledRSS(other)
		}
		return err
	})
	return sample{thinned / mB, thinned / fresh}, err
}
