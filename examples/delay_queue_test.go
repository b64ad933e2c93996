package examples_test

import (
	"context"
	"fmt"
	"time"
)

// A job comes when it is due, and again after each lease until a worker acknowledges it.
func Example_delayQueue() {
	client, clock, stop := start()
	defer stop()
	ctx := context.Background()
	take := func() []string {
		return must(client.Do(ctx, "DELAY.TAKE", "mail", 30_000, "COUNT", 10, "BLOCK", 2000).StringSlice())
	}
	check(client.Do(ctx, "DELAY.ADD", "mail", 60_000, "remind:ada").Err())
	check(client.Do(ctx, "DELAY.ADD", "mail", 0, "welcome:ada").Err())

	fmt.Println("a worker dies with", take())
	clock.Advance(time.Minute)
	for _, job := range take() {
		fmt.Println("done:", job)
		check(client.ZRem(ctx, "mail", job).Err())
	}
	fmt.Println("left:", must(client.ZCard(ctx, "mail").Result()))
	// Output:
	// a worker dies with [welcome:ada]
	// done: welcome:ada
	// done: remind:ada
	// left: 0
}
