//go:build unix

package clients

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/rueidis"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	// All the load is on one slot, which starts in the second of the demo's three shards.
	busyTag, busySlot = "{c}", 7365
	// These slots stay put, and so name the other shards whoever leads them.
	firstShard, lastShard = 0, 16383

	// Each writer takes turns among so many lists, so that some have moved while others have not.
	listsEach = 8
)

func listOf(writer string, n int) string { return fmt.Sprintf("%s%s:%d", busyTag, writer, n%listsEach) }

// Each writer pushes rising numbers to its lists, trying each until it is acknowledged, and stops at the key "stop".
// The libraries have their default settings.
func TestClusterClientsFollowReshardsAndAFailover(t *testing.T) {
	t.Parallel()
	servers := startDemo(t, "cluster")
	servers.await(t, "The cluster is ready")
	o := operator{t, redis.NewClusterClient(&redis.ClusterOptions{Addrs: servers.addrs["node"]})}
	t.Cleanup(func() { _ = o.Close() })
	// go-redis refuses a field that it does not know.
	assert.Len(t, result(t, o.ClusterShards(t.Context())), 3)
	assert.NoError(t, o.ClusterLinks(t.Context()).Err())

	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	writers := startGoWriters(t, &running, servers.addrs["node"][0])
	if os.Getenv(librariesEnv) != "" {
		seed, python := servers.addrs["node"][0], filepath.Join(libraries(t), "python", "bin", "python")
		running.Go(func() { interpret(t, seed, 3*patience, "node", "node/cluster.js") })
		running.Go(func() { interpret(t, seed, 3*patience, python, "python/cluster.py") })
		writers = append(writers, "ioredis", "redis-py", "bullmq")
	}
	o.awaitProgress("at the start", writers)

	o.move(firstShard, func(from, to redis.ClusterNode) error {
		return o.moveKeyByKey(from, to, func() {
			// As with Redis, a script gets TRYAGAIN in an open slot unless one node has all its keys.
			o.awaitProgress("in an open slot", slices.DeleteFunc(slices.Clone(writers), func(w string) bool { return w == "bullmq" }))
		})
	})
	o.awaitProgress("after moving key by key", writers)

	owner := o.move(lastShard, func(_, to redis.ClusterNode) error {
		return o.on(to, "CLUSTER", "MIGRATION", "IMPORT", busySlot, busySlot).Err()
	})
	o.awaitProgress("after moving the whole slot", writers)

	servers.kill(t, owner.Addr)
	o.awaitProgress("after the failover", writers)

	o.until("stopping", func() error { return o.Set(t.Context(), "stop", 1, 0).Err() })
	running.Wait()
	for _, writer := range writers {
		o.checkNumbers(writer)
	}
}

// startGoWriters returns the names of the writers that it has started.
func startGoWriters(t *testing.T, running *sync.WaitGroup, seed string) []string {
	t.Helper()
	ctx := t.Context()
	goRedis := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{seed}})
	t.Cleanup(func() { _ = goRedis.Close() })
	ru, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{seed}})
	require.NoError(t, err)
	t.Cleanup(ru.Close)

	// The subscription ends when its slot moves or its node dies.
	heard := make(chan struct{}, 1)
	go func() {
		for ; ctx.Err() == nil; time.Sleep(poll) {
			_ = ru.Receive(ctx, ru.B().Ssubscribe().Channel(busyTag).Build(), func(rueidis.PubSubMessage) {
				select {
				case heard <- struct{}{}:
				default:
				}
			})
		}
	}()
	push := func(list string, n int) error {
		return ru.Do(ctx, ru.B().Rpush().Key(list).Element(strconv.Itoa(n)).Build()).Error()
	}
	writers := map[string]func(list string, n int) error{
		"go-redis": func(list string, n int) error { return goRedis.RPush(ctx, list, n).Err() },
		"rueidis":  push,
		"subscriber": func(list string, n int) error {
			select {
			case <-heard:
				return push(list, n)
			default:
				return errors.Join(errors.New("nothing was heard"), goRedis.SPublish(ctx, busyTag, n).Err())
			}
		},
	}
	for name, write := range writers {
		running.Go(func() {
			for n := 0; goRedis.Exists(ctx, "stop").Val() == 0 && ctx.Err() == nil; time.Sleep(poll) {
				if write(listOf(name, n), n) == nil {
					n++
				}
			}
		})
	}
	return slices.Collect(maps.Keys(writers))
}

// An operator repeats each step until it works, since on a busy machine a shard may also fail over by itself.
type operator struct {
	t *testing.T
	*redis.ClusterClient
}

func (o operator) until(what string, step func() error) {
	o.t.Helper()
	began := time.Now()
	for err := step(); err != nil; err = step() {
		require.Less(o.t, time.Since(began), patience, "%s: %v", what, err)
		time.Sleep(4 * poll)
	}
}

// on sends a command to one node.
func (o operator) on(node redis.ClusterNode, args ...any) *redis.Cmd {
	client := redis.NewClient(&redis.Options{Addr: node.Addr, ReadTimeout: patience})
	defer func() { _ = client.Close() }()
	return client.Do(o.t.Context(), args...)
}

// awaitProgress returns once every writer has been round all its lists anew.
func (o operator) awaitProgress(when string, writers []string) {
	o.t.Helper()
	began, lengths := time.Now(), map[string]int64{}
	o.until(when, func() (all error) {
		for _, writer := range writers {
			length, err := o.LLen(o.t.Context(), listOf(writer, 0)).Result()
			if err != nil {
				return err
			}
			if _, known := lengths[writer]; !known {
				lengths[writer] = length
			}
			if length < lengths[writer]+3 {
				all = errors.Join(all, fmt.Errorf("%s is stuck", writer))
			}
		}
		return all
	})
	o.t.Logf("progress %s took %v", when, time.Since(began))
}

// move takes the busy slot to the shard of another slot, and returns that shard's primary once it has a replica in sync.
func (o operator) move(beside int, try func(from, to redis.ClusterNode) error) (owner redis.ClusterNode) {
	o.t.Helper()
	o.until("moving the slot", func() error {
		ranges, err := o.ClusterSlots(o.t.Context()).Result() //nolint:staticcheck // it alone lists only the replicas that are in sync
		if err != nil {
			return err
		}
		nodesOf := func(slot int) []redis.ClusterNode {
			return ranges[slices.IndexFunc(ranges, func(r redis.ClusterSlot) bool { return r.Start <= slot && slot <= r.End })].Nodes
		}
		from, to := nodesOf(busySlot), nodesOf(beside)
		if owner = to[0]; from[0].ID != owner.ID {
			return errors.Join(errors.New("it had not moved"), try(from[0], owner))
		}
		if len(to) < 2 {
			return errors.New("no replica is in sync")
		}
		return nil
	})
	return owner
}

// moveKeyByKey takes the steps of redis-cli --cluster reshard, with a pause after half of the lists and another after all.
func (o operator) moveKeyByKey(from, to redis.ClusterNode, meanwhile func()) error {
	host, port, err := net.SplitHostPort(to.Addr)
	require.NoError(o.t, err)
	migrate := func(keys []any) error {
		return o.on(from, append([]any{"MIGRATE", host, port, "", 0, patience.Milliseconds(), "KEYS"}, keys...)...).Err()
	}
	if err := o.on(to, "CLUSTER", "SETSLOT", busySlot, "IMPORTING", from.ID).Err(); err != nil {
		return err
	}
	if err := o.on(from, "CLUSTER", "SETSLOT", busySlot, "MIGRATING", to.ID).Err(); err != nil {
		return err
	}
	for _, pattern := range []string{"*[02468]", "*"} {
		for {
			keys, err := o.on(from, "KEYS", busyTag+pattern).Slice()
			if err != nil {
				return err
			}
			if len(keys) == 0 {
				break
			}
			if err := migrate(keys); err != nil {
				return err
			}
		}
		meanwhile()
	}
	return errors.Join(o.on(to, "CLUSTER", "SETSLOT", busySlot, "NODE", to.ID).Err(), o.on(from, "CLUSTER", "SETSLOT", busySlot, "NODE", to.ID).Err())
}

// checkNumbers requires that a writer's lists hold every number up to the highest. One that was tried again may be there twice.
func (o operator) checkNumbers(writer string) {
	o.t.Helper()
	var all []int
	for i := range listsEach {
		var numbers []int
		o.until("reading "+writer, func() error {
			return o.LRange(o.t.Context(), listOf(writer, i), 0, -1).ScanSlice(&numbers)
		})
		all = append(all, numbers...)
	}
	slices.Sort(all)
	all = slices.Compact(all)
	require.NotEmpty(o.t, all, writer)
	assert.Len(o.t, all, all[len(all)-1]+1, "%s has lost writes", writer)
}
