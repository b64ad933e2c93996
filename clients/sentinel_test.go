//go:build unix

package clients

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each library pushes rising numbers to its list, trying each until it is acknowledged, and stops at the key "stop".
func TestSentinelClientsFollowAFailover(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	servers := startDemo(t, "sentinel")
	sentinel := servers.addrs["sentinel"][0]
	asker := redis.NewSentinelClient(&redis.Options{Addr: sentinel})
	defer func() { _ = asker.Close() }()
	require.Eventually(t, func() bool {
		state := asker.Master(ctx, "mymaster").Val()
		return state["num-in-sync-slaves"] == "2" && state["num-other-sentinels"] == "2"
	}, patience, poll)
	client := redis.NewFailoverClient(&redis.FailoverOptions{MasterName: "mymaster", SentinelAddrs: []string{sentinel}})
	defer func() { _ = client.Close() }()

	writers := map[string]func(){"go-redis": func() {
		for n := 1; client.Exists(ctx, "stop").Val() == 0 && ctx.Err() == nil; time.Sleep(poll) {
			if client.RPush(ctx, "go-redis", n).Err() == nil {
				n++
			}
		}
	}}
	if os.Getenv(librariesEnv) != "" {
		writers["ioredis"] = func() { interpret(t, sentinel, patience, "node", "node/sentinel.js") }
		writers["redis-py"] = func() {
			interpret(t, sentinel, patience, filepath.Join(libraries(t), "python", "bin", "python"), "python/sentinel.py")
		}
	}
	var running sync.WaitGroup
	for _, write := range writers {
		running.Go(write)
	}
	awaitProgress := func() {
		for list := range writers {
			var from int64
			assert.Eventually(t, func() bool {
				length, err := client.LLen(ctx, list).Result()
				if from == 0 && err == nil {
					from = length
				}
				return length > from+10
			}, patience, poll, list)
		}
	}
	awaitProgress()
	primary := result(t, asker.GetMasterAddrByName(ctx, "mymaster"))
	servers.kill(t, primary[0]+":"+primary[1])
	awaitProgress()
	require.NoError(t, client.Set(ctx, "stop", 1, 0).Err())
	running.Wait()

	for list := range writers {
		for i, n := range slices.Compact(result(t, client.LRange(ctx, list, 0, -1))) {
			require.Equal(t, fmt.Sprint(i+1), n, list)
		}
	}
}
