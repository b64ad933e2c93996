package examples_test

import (
	"context"
	"fmt"
)

// A HyperLogLog counts any number of visitors in 12 kB, with a standard error of 0.81%.
func Example_uniqueVisitors() {
	client, _, stop := start()
	defer stop()
	ctx := context.Background()
	check(client.PFAdd(ctx, "{visitors}:monday", "ada", "grace", "ada").Err())
	check(client.PFAdd(ctx, "{visitors}:tuesday", "grace", "edsger").Err())
	fmt.Println("Monday:", must(client.PFCount(ctx, "{visitors}:monday").Result()))
	fmt.Println("both days:", must(client.PFCount(ctx, "{visitors}:monday", "{visitors}:tuesday").Result()))
	// Output:
	// Monday: 2
	// both days: 3
}
