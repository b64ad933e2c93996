package conncmd_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
	"github.com/sorrel-db/sorrel/internal/peer"
	"github.com/sorrel-db/sorrel/internal/peer/peertest"
)

func startWithClock(t *testing.T) (addr string, clock *sorrel.Clock) {
	t.Helper()
	clock = sorrel.NewClock(time.Unix(1_800_000_000, 0))
	return commandtest.Start(t, sorrel.Options{Clock: clock}).Addr(), clock
}

func TestClientList(t *testing.T) {
	addr, clock := startWithClock(t)
	worker, admin := commandtest.Dial(t, addr), commandtest.Dial(t, addr)
	workerID, adminID := worker.Ask("CLIENT", "ID").Text, admin.Ask("CLIENT", "ID").Text
	clock.Advance(5 * time.Second)
	worker.Ask("HELLO", "3", "SETNAME", "worker")
	worker.Ask("CLIENT", "SETINFO", "LIB-VER", "1.2")
	worker.Ask("SELECT", "7")
	clock.Advance(2 * time.Second)

	lines := slices.Collect(strings.Lines(admin.Ask("CLIENT", "LIST", "ID", workerID, "999", adminID).Text))
	require.Len(t, lines, 2)
	require.Subset(t, strings.Fields(lines[0]), []string{
		"id=" + workerID, "addr=" + worker.LocalAddr(), "laddr=" + addr, "name=worker", "age=7", "idle=2",
		"flags=N", "db=7", "cmd=select", "resp=3", "lib-name=", "lib-ver=1.2", "tot-cmds=4",
	})
	require.Subset(t, strings.Fields(lines[1]), []string{"id=" + adminID, "idle=0", "cmd=client|list", "resp=2"})

	require.Equal(t, 2, strings.Count(admin.Ask("CLIENT", "LIST").Text, "\n"))
	require.Equal(t, 2, strings.Count(admin.Ask("CLIENT", "LIST", "TYPE", "normal").Text, "\n"))
	require.Empty(t, admin.Ask("CLIENT", "LIST", "TYPE", "pubsub").Text)
}

func TestClientListRefusesHugeReply(t *testing.T) {
	addr, _ := startWithClock(t)
	c := commandtest.Dial(t, addr)
	c.Ask("CLIENT", "SETNAME", strings.Repeat("n", 1<<20))
	ids := slices.Repeat([]string{c.Ask("CLIENT", "ID").Text}, 10_000)
	require.Contains(t, c.Ask(append([]string{"CLIENT", "LIST", "ID"}, ids...)...).Text, "longer than 512 MB")
}

func TestGoRedisParsesClientInfo(t *testing.T) {
	addr, _ := startWithClock(t)
	c := redis.NewClient(&redis.Options{Addr: addr, ClientName: "app", DB: 3})
	defer func() { require.NoError(t, c.Close()) }()
	info, err := c.ClientInfo(t.Context()).Result()
	require.NoError(t, err)
	require.Equal(t, []any{"app", 3, 3, "client|info"}, []any{info.Name, info.DB, info.Resp, info.LastCmd})
	require.Contains(t, info.LibName, "go-redis")
}

func TestClientInfoFieldsAreInRedisOrder(t *testing.T) {
	names := func(addr string) (names []string) {
		for field := range strings.FieldsSeq(commandtest.Dial(t, addr).Ask("CLIENT", "INFO").Text) {
			name, _, _ := strings.Cut(field, "=")
			names = append(names, name)
		}
		return names
	}
	theirs := names(peertest.Start(t, peer.Redis).Addr)
	addr, _ := startWithClock(t)
	ours := names(addr)
	require.NotEmpty(t, ours)
	require.Equal(t, slices.DeleteFunc(theirs, func(name string) bool { return !slices.Contains(ours, name) }), ours)
}

func TestClientKill(t *testing.T) {
	addr, clock := startWithClock(t)
	dial := func() commandtest.Client {
		c := commandtest.Dial(t, addr)
		c.Ask("PING")
		return c
	}
	old, admin := dial(), dial()
	clock.Advance(10 * time.Second)
	byID, byAddr, byOldForm, last := dial(), dial(), dial(), dial()
	kill := func(filters ...string) string {
		return admin.Ask(append([]string{"CLIENT", "KILL"}, filters...)...).Text
	}

	require.Equal(t, "0", kill("MAXAGE", "11"))
	require.Equal(t, "0", kill("ADDR", byAddr.LocalAddr(), "MAXAGE", "1"))
	require.Equal(t, "1", kill("MAXAGE", "10"))
	require.Equal(t, "1", kill("ID", byID.Ask("CLIENT", "ID").Text))
	require.Equal(t, "1", kill("ADDR", byAddr.LocalAddr()))
	require.Equal(t, "OK", kill(byOldForm.LocalAddr()))
	require.Equal(t, "2", kill("LADDR", addr, "USER", "default", "TYPE", "normal", "SKIPME", "no"))
	for _, c := range []commandtest.Client{old, byID, byAddr, byOldForm, last, admin} {
		c.RequireClosed()
	}
}
