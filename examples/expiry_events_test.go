package examples_test

import (
	"context"
	"fmt"
	"time"
)

// An expired event comes on time, but only to those who are listening. Work that must not be lost belongs in a delay queue.
func Example_expiryEvents() {
	client, clock, stop := start()
	defer stop()
	ctx := context.Background()
	check(client.ConfigSet(ctx, "notify-keyspace-events", "Ex").Err())
	events := client.Subscribe(ctx, "__keyevent@0__:expired")
	defer func() { check(events.Close()) }()
	must(events.Receive(ctx)) // the subscription has begun

	check(client.Set(ctx, "online:ada", 1, time.Minute).Err())
	clock.Advance(61 * time.Second)
	fmt.Println("gone:", must(events.ReceiveMessage(ctx)).Payload)
	// Output: gone: online:ada
}
