package clients

import (
	"context"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/rueidis"
	"github.com/redis/rueidis/rueidislock"
	"github.com/stretchr/testify/require"
)

func TestRueidisCacheFollowsTheServer(t *testing.T) {
	t.Parallel()
	for mode, tracking := range map[string][]string{"opt-in": nil, "opt-out": {"OPTOUT"}, "broadcast": {"PREFIX", "user:", "BCAST"}} {
		t.Run(mode, func(t *testing.T) {
			const key, absent = "user:1", ""
			ctx, addr := t.Context(), start(t)
			writer := dial(t, redis.Options{Addr: addr})
			c, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{addr}, ClientTrackingOptions: tracking})
			require.NoError(t, err)
			defer c.Close()
			// The cache outlasts the test, so only an invalidation can change what it holds.
			caches := func(want string) {
				t.Helper()
				require.Eventually(t, func() bool {
					reply := c.DoCache(ctx, c.B().Get().Key(key).Cache(), time.Hour)
					got, err := reply.ToString()
					return reply.IsCacheHit() && got == want && (err == nil || rueidis.IsRedisNil(err))
				}, patience, poll, "want %q", want)
			}
			caches(absent)
			result(t, writer.Set(ctx, key, "by another", 0))
			caches("by another")
			require.NoError(t, c.Do(ctx, c.B().Set().Key(key).Value("by itself").Build()).Error())
			caches("by itself")
			result(t, writer.Eval(ctx, "return redis.call('set', ARGV[1], 'by a script')", nil, key))
			caches("by a script")
			result(t, writer.FlushAll(ctx))
			caches(absent)
		})
	}
}

func TestRueidisLockLearnsOfChangesByInvalidation(t *testing.T) {
	ctx, addr := t.Context(), start(t)
	newLocker := func() rueidislock.Locker {
		locker, err := rueidislock.NewLocker(rueidislock.LockerOption{
			ClientOption: rueidis.ClientOption{InitAddress: []string{addr}},
			KeyMajority:  1, NoLoopTracking: true, TryNextAfter: patience,
			KeyValidity: time.Hour, // so that no timer explains what follows
		})
		require.NoError(t, err)
		t.Cleanup(locker.Close)
		return locker
	}
	first, second := newLocker(), newLocker()
	_, release, err := first.WithContext(ctx, "report")
	require.NoError(t, err)
	_, _, err = second.TryWithContext(ctx, "report")
	require.ErrorIs(t, err, rueidislock.ErrNotLocked)

	taken := make(chan context.Context, 1)
	go func() {
		held, _, _ := second.WithContext(ctx, "report")
		taken <- held
	}()
	require.Never(t, func() bool { return len(taken) > 0 }, 10*poll, poll)
	release()
	held := receive(t, taken)
	require.NoError(t, held.Err())

	require.EqualValues(t, 1, result(t, dial(t, redis.Options{Addr: addr}).Del(ctx, "rueidislock:0:report")))
	receive(t, held.Done())
}
