package examples_test

// These are tests as you would write them for your own code. Copy newRedis, and any that you need.

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/sorrel-db/sorrel"
)

// newRedis starts a server that ends with the test, and connects to it.
func newRedis(tb testing.TB, opts sorrel.Options) (*redis.Client, *sorrel.Server) {
	tb.Helper()
	server, err := sorrel.Start(opts)
	if err != nil {
		tb.Fatal(err)
	}
	client := redis.NewClient(&redis.Options{Addr: server.Addr()})
	tb.Cleanup(func() {
		if err := errors.Join(client.Close(), server.Close()); err != nil {
			tb.Error(err)
		}
	})
	return client, server
}

// Each test has a server of its own, so all may use the same keys at once.
func TestInParallel(t *testing.T) {
	for i := range 4 {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			client, _ := newRedis(t, sorrel.Options{})
			if visits, err := client.Incr(t.Context(), "visits").Result(); visits != 1 {
				t.Errorf("got %d, %v; want the first visit", visits, err)
			}
		})
	}
}

func TestASessionExpires(t *testing.T) {
	clock := sorrel.NewClock(time.Now())
	client, _ := newRedis(t, sorrel.Options{Clock: clock})
	client.Set(t.Context(), "session", "ada", time.Hour)

	clock.Advance(time.Hour)
	if user, err := client.Get(t.Context(), "session").Result(); user != "ada" {
		t.Errorf("got %q, %v; want the session to last its hour", user, err)
	}
	clock.Advance(time.Millisecond)
	if err := client.Get(t.Context(), "session").Err(); !errors.Is(err, redis.Nil) {
		t.Errorf("got %v; want the session gone", err)
	}
}

// A timeout counts from when its command arrives, so the clock moves only once the worker is blocked.
func TestAWorkerGivesUp(t *testing.T) {
	clock := sorrel.NewClock(time.Now())
	client, _ := newRedis(t, sorrel.Options{Clock: clock})
	result := make(chan error, 1)
	go func() { result <- client.BLPop(t.Context(), time.Minute, "jobs").Err() }()

	for client.InfoMap(t.Context(), "clients").Item("Clients", "blocked_clients") != "1" {
		select {
		case err := <-result:
			t.Fatalf("got %v; want the worker to wait", err)
		case <-time.After(time.Millisecond):
		}
	}
	clock.Advance(time.Minute + time.Millisecond)
	if err := <-result; !errors.Is(err, redis.Nil) {
		t.Errorf("got %v; want a timeout", err)
	}
}

// A second server on the first's address and folder is a restart, as the client sees it.
func TestAClientOutlivesARestart(t *testing.T) {
	dir := t.TempDir()
	client, server := newRedis(t, sorrel.Options{Dir: dir})
	client.RPush(t.Context(), "jobs", "resize")
	if err := server.Close(); err != nil {
		t.Fatal(err)
	}

	newRedis(t, sorrel.Options{Dir: dir, Addr: server.Addr()})
	if job, err := client.LPop(t.Context(), "jobs").Result(); job != "resize" {
		t.Errorf("got %q, %v; want the job from before the restart", job, err)
	}
}

// Settings bring about the errors that are rare in production.
func TestAFullServerRefusesWrites(t *testing.T) {
	client, _ := newRedis(t, sorrel.Options{Config: "maxmemory 1"})
	if err := client.Set(t.Context(), "key", "value", 0).Err(); !redis.IsOOMError(err) {
		t.Errorf("got %v; want OOM", err)
	}
}
