package examples_test

import (
	"context"
	"fmt"
	"sync"

	"github.com/redis/go-redis/v9"
)

// A script checks and sells at one instant, so the stock is never oversold and a retry buys nothing more.
func Example_flashSale() {
	client, _, stop := start()
	defer stop()
	ctx, keys := context.Background(), []string{"{sale}:stock", "{sale}:buyers"}
	buy := redis.NewScript(`
		if redis.call('SISMEMBER', KEYS[2], ARGV[1]) == 1 then return 'bought' end
		if tonumber(redis.call('GET', KEYS[1]) or 0) < 1 then return 'sold out' end
		redis.call('DECR', KEYS[1])
		redis.call('SADD', KEYS[2], ARGV[1])
		return 'bought'`)
	check(client.Set(ctx, keys[0], 10, 0).Err())

	var crowd sync.WaitGroup
	for click := range 100 {
		crowd.Go(func() { check(buy.Run(ctx, client, keys, fmt.Sprint("user:", click/2)).Err()) })
	}
	crowd.Wait()
	fmt.Println("stock:", must(client.Get(ctx, keys[0]).Int()), "buyers:", must(client.SCard(ctx, keys[1]).Result()))
	// Output: stock: 0 buyers: 10
}
