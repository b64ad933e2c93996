package sorrel_test

import (
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
	"github.com/sorrel-db/sorrel/internal/resptest"
)

func newClient(t *testing.T, opts redis.Options) *redis.Client {
	t.Helper()
	opts.ReadTimeout = time.Minute
	client := redis.NewClient(&opts)
	t.Cleanup(func() { require.NoError(t, client.Close()) })
	return client
}

func TestGoRedis(t *testing.T) {
	for _, protocol := range []int{2, 3} {
		t.Run(fmt.Sprint("RESP", protocol), func(t *testing.T) {
			ctx, clock := t.Context(), sorrel.NewClock(time.Unix(1_800_000_000, 0))
			addr := commandtest.Start(t, sorrel.Options{Clock: clock, Config: "requirepass secret"}).Addr()
			require.ErrorContains(t, newClient(t, redis.Options{Addr: addr, Protocol: protocol}).Get(ctx, "k").Err(), "NOAUTH")
			client := newClient(t, redis.Options{Addr: addr, Protocol: protocol, Password: "secret", DB: 2, ClientName: "app"})

			info, err := client.ClientInfo(ctx).Result()
			require.NoError(t, err)
			require.Equal(t, []any{"app", 2, protocol}, []any{info.Name, info.DB, info.Resp})
			require.Equal(t, map[string]string{"databases": "16"}, client.ConfigGet(ctx, "databases").Val())
			require.Contains(t, client.InfoMap(ctx, "clients").Val()["Clients"], "connected_clients")
			require.Contains(t, client.Command(ctx).Val(), "get")

			require.True(t, client.SetNX(ctx, "lock", "owner", time.Minute).Val())
			require.False(t, client.SetNX(ctx, "lock", "rival", time.Minute).Val())
			require.Equal(t, []any{"owner", nil}, client.MGet(ctx, "lock", "none").Val())
			clock.Advance(time.Minute)
			require.True(t, clock.Now().Equal(client.Time(ctx).Val()))
			require.Equal(t, "owner", client.Get(ctx, "lock").Val())
			clock.Advance(time.Millisecond)
			require.ErrorIs(t, client.Get(ctx, "lock").Err(), redis.Nil)

			pipeline := client.Pipeline()
			for i := range 1000 {
				pipeline.IncrByFloat(ctx, fmt.Sprint("key", i%100), 0.5)
			}
			_, err = pipeline.Exec(ctx)
			require.NoError(t, err)
			var values []string
			for key := range client.Scan(ctx, 0, "key*", 7).Iterator().Vals(ctx) {
				values = append(values, client.Get(ctx, key).Val())
			}
			require.Equal(t, strings.Split(strings.Repeat("5", 100), ""), values)
		})
	}
}

func TestManyServersAtOnce(t *testing.T) {
	var running sync.WaitGroup
	for i := range 50 {
		client := newClient(t, redis.Options{Addr: commandtest.Start(t, sorrel.Options{}).Addr()})
		running.Go(func() {
			for round := range int64(20) {
				assert.Equal(t, (round+1)*int64(i+1), client.IncrBy(t.Context(), "n", int64(i+1)).Val())
			}
		})
	}
	running.Wait()
}

func TestShutdownEndsOnlyItsServer(t *testing.T) {
	var log strings.Builder
	stopped, other := commandtest.Start(t, sorrel.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))}), commandtest.Start(t, sorrel.Options{})
	conn, err := resptest.Dial("tcp", stopped.Addr())
	require.NoError(t, err)
	_, err = conn.Do("SHUTDOWN")
	require.ErrorIs(t, err, resptest.ErrClosed)
	require.NoError(t, conn.Close())
	<-stopped.Done()
	require.Contains(t, log.String(), stopped.Addr())
	require.NoError(t, newClient(t, redis.Options{Addr: other.Addr()}).Ping(t.Context()).Err())
	require.Equal(t, stopped.Addr(), commandtest.Start(t, sorrel.Options{Addr: stopped.Addr()}).Addr(), "the port is free again")
}

func TestCloseGivesEverythingBack(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("measures the process as Linux reports it")
	}
	const values, valueSize = 16, 8 << 20
	self, err := procfs.Self()
	require.NoError(t, err)
	measure := func() (resident, descriptors int) {
		stat, err := self.Stat()
		require.NoError(t, err)
		descriptors, err = self.FileDescriptorsLen()
		require.NoError(t, err)
		return stat.ResidentMemory(), descriptors
	}
	require.NoError(t, commandtest.Start(t, sorrel.Options{}).Close()) // so that Go's own poller exists
	_, descriptorsBefore := measure()
	goroutinesBefore := runtime.NumGoroutine()

	server := commandtest.Start(t, sorrel.Options{Config: "event-loops 4\ntimeout 100"})
	var conns []*resptest.Conn
	for i := range values {
		conn, err := resptest.Dial("tcp", server.Addr())
		require.NoError(t, err)
		conns = append(conns, conn)
		name := strconv.Itoa(i)
		replies, err := conn.Pipeline([][]string{{"SETRANGE", name, strconv.Itoa(valueSize), "x"}, {"EXPIRE", name, "100"}})
		require.NoError(t, err)
		require.Equal(t, "1", replies[1].Text)
	}
	residentFull, _ := measure()
	require.NoError(t, server.Close())
	for _, conn := range conns {
		require.NoError(t, conn.Close())
	}

	resident, descriptors := measure()
	require.Greater(t, residentFull-resident, values*valueSize*9/10)
	require.LessOrEqual(t, descriptors, descriptorsBefore)
	// A goroutine is counted for a moment after it has reported its end.
	for deadline := time.Now().Add(10 * time.Second); runtime.NumGoroutine() > goroutinesBefore; runtime.Gosched() {
		require.True(t, time.Now().Before(deadline), "goroutines are left")
	}
}

func TestOptionsAreChecked(t *testing.T) {
	withDump := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(withDump, "dump.rdb"), []byte("REDIS0012"), 0o600))
	taken := commandtest.Start(t, sorrel.Options{}).Addr()
	for name, c := range map[string]struct {
		opts sorrel.Options
		want string
	}{
		"address without port": {sorrel.Options{Addr: "127.0.0.1"}, "missing port"},
		"address in use":       {sorrel.Options{Addr: taken}, taken},
		"missing folder":       {sorrel.Options{Dir: filepath.Join(withDump, "absent")}, "absent"},
		"saved data":           {sorrel.Options{Dir: withDump}, "dump.rdb"},
		"misspelt directive":   {sorrel.Options{Config: "\nrequirepas x"}, "requirepass"},
		"port":                 {sorrel.Options{Config: "port 7000"}, "Options.Addr"},
		"default port":         {sorrel.Options{Config: "port 6379"}, "Options.Addr"},
		"bind":                 {sorrel.Options{Config: "bind 127.0.0.1"}, "Options.Addr"},
		"logfile":              {sorrel.Options{Config: "logfile log"}, "Options.Logger"},
		"pidfile":              {sorrel.Options{Config: "pidfile pid"}, "pidfile"},
		"syslog":               {sorrel.Options{Config: "syslog-enabled yes"}, "syslog"},
		"socket on a file":     {sorrel.Options{Dir: t.TempDir(), Config: "unixsocket ."}, "unixsocket"},
	} {
		t.Run(name, func(t *testing.T) {
			server, err := sorrel.Start(c.opts)
			if err == nil {
				require.NoError(t, server.Close())
			}
			require.ErrorContains(t, err, c.want)
		})
	}
}

func TestZeroOptionsListenOnLoopback(t *testing.T) {
	addr, err := net.ResolveTCPAddr("tcp", commandtest.Start(t, sorrel.Options{}).Addr())
	require.NoError(t, err)
	require.True(t, addr.IP.IsLoopback())
}
