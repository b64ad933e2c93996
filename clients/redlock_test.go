package clients

import (
	"testing"
	"time"

	"github.com/go-redsync/redsync/v4"
	redsyncredis "github.com/go-redsync/redsync/v4/redis"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

// Redlock holds a lock on a majority of five servers that know nothing of each other.
func TestRedlockOutlastsTwoOfFiveServers(t *testing.T) {
	var servers []*redis.Client
	var pools []redsyncredis.Pool
	for range 5 {
		server := dial(t, redis.Options{Addr: launch(t, nil, *program).Addr, DialerRetries: 1})
		servers, pools = append(servers, server), append(pools, goredis.NewPool(server))
	}
	locks := redsync.New(pools...)
	holder := locks.NewMutex("report", redsync.WithExpiry(time.Hour))
	rival := locks.NewMutex("report", redsync.WithExpiry(time.Hour))
	lose := func(server *redis.Client) { require.NoError(t, server.ShutdownNoSave(t.Context()).Err()) }

	require.NoError(t, holder.Lock())
	lose(servers[0])
	lose(servers[1])
	require.Error(t, rival.TryLock())
	released, _ := holder.Unlock() // the error tells of the two that are lost
	require.True(t, released)
	require.NoError(t, rival.TryLock())

	lose(servers[2])
	require.Error(t, locks.NewMutex("another").TryLock(), "two servers are no majority")
}
