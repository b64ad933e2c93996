package clients

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Logstash takes events from a list singly with BLPOP, or in batches with a script. Here both kinds share one list.
func TestListConsumersTakeEachEventOnceAndInOrder(t *testing.T) {
	const list, events, burst, batch = "logstash", 20_000, 200, 125
	addr := start(t)
	takeBatch := redis.NewScript(`local taken = redis.call('lrange', KEYS[1], 0, ARGV[1] - 1)
		redis.call('ltrim', KEYS[1], #taken, -1)
		return taken`)
	singly := func(ctx context.Context, c *redis.Client) ([]string, error) {
		popped, err := c.BLPop(ctx, 0, list).Result()
		return popped[min(1, len(popped)):], err
	}
	inBatches := func(ctx context.Context, c *redis.Client) ([]string, error) {
		return takeBatch.Run(ctx, c, []string{list}, batch).StringSlice()
	}

	taken := make(chan int, events)
	var consumers sync.WaitGroup
	t.Cleanup(consumers.Wait) // after their clients are closed
	for _, take := range []func(context.Context, *redis.Client) ([]string, error){singly, singly, inBatches, inBatches} {
		ctx, c := t.Context(), dial(t, redis.Options{Addr: addr})
		consumers.Go(func() {
			for last := -1; ; {
				got, err := take(ctx, c)
				if ctx.Err() != nil || !assert.NoError(t, err) {
					return
				}
				for _, event := range got {
					n, _ := strconv.Atoi(event)
					assert.Greater(t, n, last)
					last = n
					taken <- n
				}
			}
		})
	}

	shipper, sent := dial(t, redis.Options{Addr: addr}), make([]any, events)
	for n := range sent {
		sent[n] = n
	}
	for some := range slices.Chunk(sent, burst) {
		result(t, shipper.RPush(t.Context(), list, some...))
	}
	seen := make([]bool, events)
	for range events {
		n := receive(t, taken)
		require.False(t, seen[n], "event %d came twice", n)
		seen[n] = true
	}
	require.Zero(t, result(t, shipper.Exists(t.Context(), list)))
}
