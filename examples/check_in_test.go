package examples_test

import (
	"context"
	"fmt"
	"math/bits"
)

// A month of check-ins takes four bytes, with a bit for each day.
func Example_checkIn() {
	client, _, stop := start()
	defer stop()
	const key, today = "checkins:ada:march", 9
	ctx := context.Background()
	for _, day := range []int64{2, 3, 7, 8, today} {
		check(client.SetBit(ctx, key, day-1, 1).Err())
	}
	soFar := must(client.BitFieldRO(ctx, key, fmt.Sprint("u", today), 0).Result())[0] // today is the lowest bit
	fmt.Println("days:", must(client.BitCount(ctx, key, nil).Result()), "streak:", bits.TrailingZeros64(^uint64(soFar)))
	// Output: days: 5 streak: 3
}
