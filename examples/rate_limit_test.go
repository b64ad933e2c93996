package examples_test

import (
	"context"
	"fmt"
	"time"
)

// No minute has more than two logins.
func Example_slidingWindow() {
	client, clock, stop := start()
	defer stop()
	for range 4 {
		reply := must(client.Do(context.Background(), "WINDOW.HIT", "logins:ada", 2, 60_000).Int64Slice())
		fmt.Printf("allowed: %t, remaining: %d, retry after %d ms\n", reply[0] == 1, reply[1], reply[2])
		clock.Advance(20 * time.Second)
	}
	// Output:
	// allowed: true, remaining: 1, retry after 0 ms
	// allowed: true, remaining: 0, retry after 0 ms
	// allowed: false, remaining: 0, retry after 20000 ms
	// allowed: true, remaining: 0, retry after 0 ms
}

// Calls pass at 30 a minute, and one more may come in a burst.
func Example_funnel() {
	client, _, stop := start()
	defer stop()
	for range 3 {
		reply := must(client.Do(context.Background(), "CL.THROTTLE", "api:ada", 1, 30, 60).Int64Slice())
		fmt.Printf("refused: %t, remaining: %d of %d, retry after %d s\n", reply[0] == 1, reply[2], reply[1], reply[3])
	}
	// Output:
	// refused: false, remaining: 1 of 2, retry after -1 s
	// refused: false, remaining: 0 of 2, retry after -1 s
	// refused: true, remaining: 0 of 2, retry after 2 s
}
