package clients

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

func TestGoRedis(t *testing.T) {
	t.Parallel()
	for name, scenario := range map[string]func(*testing.T, *redis.Client){
		"typed replies": typedReplies, "introspection": introspection, "transactions": transactions,
		"scripts": scripts, "messages": messages, "consumer groups": consumerGroups,
	} {
		for _, protocol := range []int{2, 3} {
			t.Run(fmt.Sprint(name, " in RESP", protocol), func(t *testing.T) {
				scenario(t, dial(t, redis.Options{Addr: start(t), Protocol: protocol, DB: 3, ClientName: "shop"}))
			})
		}
	}
}

func typedReplies(t *testing.T, c *redis.Client) {
	t.Helper()
	ctx := t.Context()
	require.ErrorIs(t, c.Get(ctx, "absent").Err(), redis.Nil)
	result(t, c.HSet(ctx, "user", "name", "\x00\r\n"))
	require.Equal(t, map[string]string{"name": "\x00\r\n"}, result(t, c.HGetAll(ctx, "user")))
	ranks := []redis.Z{{Score: 0.1, Member: "a"}, {Score: 7e15 + 1, Member: "b"}, {Score: math.Inf(1), Member: "c"}}
	result(t, c.ZAdd(ctx, "ranks", ranks...))
	require.Equal(t, ranks, result(t, c.ZRangeWithScores(ctx, "ranks", 0, -1)))
	require.True(t, redis.HasErrorPrefix(c.Incr(ctx, "ranks").Err(), "WRONGTYPE"))
}

func introspection(t *testing.T, c *redis.Client) {
	t.Helper()
	ctx := t.Context()
	info := result(t, c.ClientInfo(ctx))
	require.Equal(t, []any{"shop", 3, c.Options().Protocol}, []any{info.Name, info.DB, info.Resp})
	require.Contains(t, info.LibName, "go-redis")
	mset := result(t, c.Command(ctx))["mset"]
	require.Equal(t, []int8{-3, 1, -1, 2}, []int8{mset.Arity, mset.FirstKeyPos, mset.LastKeyPos, mset.StepCount})
	require.Equal(t, map[string]string{"databases": "16"}, result(t, c.ConfigGet(ctx, "databases")))
}

func transactions(t *testing.T, c *redis.Client) {
	t.Helper()
	ctx := t.Context()
	increment := func(meanwhile func()) error {
		return c.Watch(ctx, func(tx *redis.Tx) error {
			meanwhile()
			_, err := tx.TxPipelined(ctx, func(p redis.Pipeliner) error { return p.Incr(ctx, "n").Err() })
			return err
		}, "n")
	}
	require.ErrorIs(t, increment(func() { result(t, c.Set(ctx, "n", 10, 0)) }), redis.TxFailedErr)
	require.NoError(t, increment(func() {}))
	require.Equal(t, "11", result(t, c.Get(ctx, "n")))
}

func scripts(t *testing.T, c *redis.Client) {
	t.Helper()
	ctx := t.Context()
	script := redis.NewScript("return {redis.call('incrby', KEYS[1], ARGV[1]), 'text'}")
	require.Equal(t, []any{int64(2), "text"}, result(t, script.Run(ctx, c, []string{"n"}, 2)))
	require.Equal(t, []bool{true}, result(t, script.Exists(ctx, c)))
	result(t, c.ScriptFlush(ctx))
	require.Equal(t, []any{int64(4), "text"}, result(t, script.Run(ctx, c, []string{"n"}, 2)))
}

func messages(t *testing.T, c *redis.Client) {
	t.Helper()
	ctx := t.Context()
	result(t, c.ConfigSet(ctx, "notify-keyspace-events", "Ex"))
	subscriber := c.PSubscribe(ctx, "*")
	defer func() { require.NoError(t, subscriber.Close()) }()
	hears := func(want any) {
		t.Helper()
		got, err := subscriber.ReceiveTimeout(ctx, patience)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	hears(&redis.Subscription{Kind: "psubscribe", Channel: "*", Count: 1})
	require.NoError(t, subscriber.Ping(ctx, "alive"))
	hears(&redis.Pong{Payload: "alive"})
	require.EqualValues(t, 1, result(t, c.Publish(ctx, "news", "rain")))
	hears(&redis.Message{Pattern: "*", Channel: "news", Payload: "rain"})
	result(t, c.Set(ctx, "session", "", time.Millisecond))
	hears(&redis.Message{Pattern: "*", Channel: "__keyevent@3__:expired", Payload: "session"})
}

func consumerGroups(t *testing.T, c *redis.Client) {
	t.Helper()
	ctx := t.Context()
	result(t, c.XGroupCreateMkStream(ctx, "orders", "packers", "$"))
	id := result(t, c.XAdd(ctx, &redis.XAddArgs{Stream: "orders", Values: []string{"item", "tea"}}))
	read := result(t, c.XReadGroup(ctx, &redis.XReadGroupArgs{Group: "packers", Consumer: "first", Streams: []string{"orders", ">"}}))
	require.Equal(t, []redis.XStream{{Stream: "orders", Messages: []redis.XMessage{{ID: id, Values: map[string]any{"item": "tea"}}}}}, read)
	require.Equal(t, []redis.XInfoGroup{{Name: "packers", Consumers: 1, Pending: 1, LastDeliveredID: id, EntriesRead: 1}}, result(t, c.XInfoGroups(ctx, "orders")))
	require.EqualValues(t, 1, result(t, c.XAck(ctx, "orders", "packers", id)))
	require.Equal(t, id, result(t, c.XInfoStreamFull(ctx, "orders", 0)).Groups[0].LastDeliveredID)
}
