package sorrel_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/sorrel-db/sorrel"
)

func Example() {
	server, err := sorrel.Start(sorrel.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = server.Close() }()

	client := redis.NewClient(&redis.Options{Addr: server.Addr()})
	defer func() { _ = client.Close() }()

	ctx := context.Background()
	client.Set(ctx, "greeting", "hello", 0)
	fmt.Println(client.Get(ctx, "greeting").Val())
	// Output: hello
}

func ExampleClock() {
	clock := sorrel.NewClock(time.Now())
	server, err := sorrel.Start(sorrel.Options{Clock: clock})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = server.Close() }()

	client := redis.NewClient(&redis.Options{Addr: server.Addr()})
	defer func() { _ = client.Close() }()

	ctx := context.Background()
	client.Set(ctx, "session", "data", time.Hour)
	clock.Advance(45 * time.Minute)
	fmt.Println(client.TTL(ctx, "session").Val())
	clock.Advance(16 * time.Minute)
	fmt.Println(client.Exists(ctx, "session").Val())
	// Output:
	// 15m0s
	// 0
}
