package examples_test

import (
	"context"
	"fmt"
)

// A sorted set gives the top players, and any player's rank, in logarithmic time.
func Example_leaderboard() {
	client, _, stop := start()
	defer stop()
	ctx := context.Background()
	for player, points := range map[string]float64{"ada": 30, "grace": 50, "edsger": 40} {
		check(client.ZIncrBy(ctx, "board", points, player).Err())
	}
	for i, top := range must(client.ZRevRangeWithScores(ctx, "board", 0, 1).Result()) {
		fmt.Println(i+1, top.Member, top.Score)
	}
	fmt.Println("ada is number", must(client.ZRevRank(ctx, "board", "ada").Result())+1)
	// Output:
	// 1 grace 50
	// 2 edsger 40
	// ada is number 3
}
