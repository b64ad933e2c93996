package examples_test

import (
	"context"
	"fmt"

	"github.com/redis/go-redis/v9"
)

// Members with one score are in the order of their bytes, so those with a prefix are a range.
func Example_autocomplete() {
	client, _, stop := start()
	defer stop()
	ctx := context.Background()
	for _, word := range []string{"sorrel", "sage", "sorbet", "soy", "sorghum"} {
		check(client.ZAdd(ctx, "words", redis.Z{Member: word}).Err())
	}
	const typed = "sor" // no UTF-8 text has the byte 0xFF, so that ends the range
	fmt.Println(must(client.ZRangeArgs(ctx, redis.ZRangeArgs{
		Key: "words", ByLex: true, Start: "[" + typed, Stop: "(" + typed + "\xff", Count: 10,
	}).Result()))
	// Output: [sorbet sorghum sorrel]
}
