package clients

import (
	"math"
	"sync"
	"testing"
	"time"

	"github.com/go-redsync/redsync/v4"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRedsyncLosesNoUpdate(t *testing.T) {
	const workers, rounds = 8, 25
	ctx, c := t.Context(), dial(t, redis.Options{Addr: start(t)})
	locks := redsync.New(goredis.NewPool(c))
	result(t, c.Set(ctx, "count", 0, 0))
	var running sync.WaitGroup
	for range workers {
		mutex := locks.NewMutex("lock", redsync.WithExpiry(patience), redsync.WithTries(math.MaxInt), redsync.WithRetryDelay(time.Millisecond))
		running.Go(func() {
			for range rounds {
				assert.NoError(t, mutex.Lock())
				count, err := c.Get(ctx, "count").Int()
				assert.NoError(t, err)
				assert.NoError(t, c.Set(ctx, "count", count+1, 0).Err())
				_, err = mutex.Unlock()
				assert.NoError(t, err)
			}
		})
	}
	running.Wait()
	require.Equal(t, "200", result(t, c.Get(ctx, "count")))
}

func TestRedsyncCannotReleaseALockThatHasPassedOn(t *testing.T) {
	ctx, c := t.Context(), dial(t, redis.Options{Addr: start(t)})
	locks := redsync.New(goredis.NewPool(c))
	late, next := locks.NewMutex("lock", redsync.WithExpiry(time.Hour)), locks.NewMutex("lock", redsync.WithExpiry(time.Hour))
	require.NoError(t, late.Lock())
	require.Error(t, next.TryLock())
	result(t, c.PExpire(ctx, "lock", time.Millisecond))
	require.NoError(t, next.Lock())

	released, err := late.Unlock()
	require.Error(t, err)
	require.False(t, released)
	result(t, c.Expire(ctx, "lock", patience))
	extended, err := next.Extend()
	require.NoError(t, err)
	require.True(t, extended)
	require.Greater(t, result(t, c.TTL(ctx, "lock")), patience)
}
