package examples_test

import (
	"context"
	"fmt"
)

// With a Bloom filter no page is fetched twice, and about one new page in 1,000 is wrongly skipped.
func Example_crawler() {
	client, _, stop := start()
	defer stop()
	ctx := context.Background()
	check(client.BFReserve(ctx, "seen", 0.001, 1_000_000).Err())
	for _, link := range []string{"/", "/about", "/", "/news", "/about"} {
		if isNew := must(client.BFAdd(ctx, "seen", link).Result()); isNew {
			fmt.Println("fetch", link)
		}
	}
	// Output:
	// fetch /
	// fetch /about
	// fetch /news
}
