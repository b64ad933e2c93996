//go:build unix

package clients

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// startDemo runs "sorrel demo sentinel" until its replicas are in sync. It returns a sentinel's address, and each server's pid.
func startDemo(t *testing.T) (sentinel string, pids map[string]int) {
	t.Helper()
	if version, _ := exec.Command(*program, "--version").Output(); !bytes.HasPrefix(version, []byte("Sorrel")) {
		t.Skip("only Sorrel has the demo")
	}
	demo := exec.Command(*program, "demo", "sentinel")
	out, err := demo.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, demo.Start())
	t.Cleanup(func() {
		require.NoError(t, demo.Process.Signal(syscall.SIGTERM))
		require.NoError(t, demo.Wait())
	})
	pids = map[string]int{}
	for lines := bufio.NewScanner(out); len(pids) < 6 && lines.Scan(); {
		var kind, addr string
		var pid int
		if _, err := fmt.Sscanf(lines.Text(), "%s %s pid %d", &kind, &addr, &pid); err == nil {
			if pids[addr] = pid; kind == "sentinel" {
				sentinel = addr
			}
		}
	}
	asker := redis.NewSentinelClient(&redis.Options{Addr: sentinel})
	defer func() { _ = asker.Close() }()
	require.Eventually(t, func() bool {
		state := asker.Master(t.Context(), "mymaster").Val()
		return state["num-in-sync-slaves"] == "2" && state["num-other-sentinels"] == "2"
	}, patience, poll)
	return sentinel, pids
}

// Each library pushes rising numbers to its list, trying each until it is acknowledged, and stops at the key "stop".
func TestSentinelClientsFollowAFailover(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	sentinel, pids := startDemo(t)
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
	asker := redis.NewSentinelClient(&redis.Options{Addr: sentinel})
	defer func() { _ = asker.Close() }()
	primary := result(t, asker.GetMasterAddrByName(ctx, "mymaster"))
	require.Contains(t, pids, primary[0]+":"+primary[1])
	require.NoError(t, syscall.Kill(pids[primary[0]+":"+primary[1]], syscall.SIGKILL))
	awaitProgress()
	require.NoError(t, client.Set(ctx, "stop", 1, 0).Err())
	running.Wait()

	for list := range writers {
		for i, n := range slices.Compact(result(t, client.LRange(ctx, list, 0, -1))) {
			require.Equal(t, fmt.Sprint(i+1), n, list)
		}
	}
}
