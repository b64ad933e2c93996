package migration_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/cluster/clustertest"
)

// halfway returns once a slow move has brought the target some keys, and has many more to bring.
func halfway(t *testing.T, source, target *clustertest.Node) (status string) {
	t.Helper()
	run(t, source, repeat(600, "SETRANGE {b}# 10000 x")...)
	source.OK(slowly)
	status = start(t, target)
	awaitStored(t, target, some)
	return status
}

func resume(t *testing.T, source, target *clustertest.Node) {
	t.Helper()
	source.OK("CONFIG SET rdb-key-save-delay 0")
	move(t, source, target)
	require.Equal(t, "600", target.Ask(countB))
}

func TestKeysAreOutOfSightUntilTheGrantAndGoneAfterACancel(t *testing.T) {
	t.Parallel()
	c := clustertest.Create(t, 2, 0, "notify-keyspace-events KEA")
	source, target := c[0], c[1]
	listener := target.Dial()
	_, err := listener.Do("PSUBSCRIBE", "__keyspace*")
	require.NoError(t, err)
	for _, canceller := range c {
		status := halfway(t, source, target)
		require.Equal(t, "0", target.Ask("DBSIZE"))
		for _, request := range []string{"KEYS *", "KEYS {b}*", "SCAN 0", "RANDOMKEY", "CLUSTER GETKEYSINSLOT 3300 10", "INFO keyspace"} {
			require.NotRegexp(t, `\{b\}|db0`, target.Ask(request))
		}
		require.Equal(t, "1", canceller.Ask("CLUSTER MIGRATION CANCEL ALL"))
		require.Contains(t, canceller.Ask(status), "canceled")
		awaitStored(t, target, none)
		source.Await("CLUSTER INFO", "migration_active_tasks:0")
		require.Equal(t, "600", source.Ask(countB))
	}
	resume(t, source, target)
	target.OK("SET {b}first 1")
	channel, _, err := listener.ReceiveMatch()
	require.NoError(t, err)
	require.Equal(t, "__keyspace@0__:{b}first", channel)
}

func TestAMoveThatCannotBeRightFails(t *testing.T) {
	t.Parallel()
	for reason, test := range map[string]struct {
		node    int
		request string
		left    string
	}{
		"FLUSHALL has run on the source": {0, "FLUSHALL", "0"},
		"the target's keys were flushed": {1, "FLUSHALL", "600"},
		"out of memory":                  {1, "CONFIG SET maxmemory 1 maxmemory-policy allkeys-lru", "600"},
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			c := clustertest.Create(t, 2, 0)
			status := halfway(t, c[0], c[1])
			c[test.node].OK(test.request)
			c[test.node].Await(status, reason)
			awaitStored(t, c[1], none)
			require.Equal(t, test.left, c[0].Ask(countB))
			c[0].OK("SET {b}still here")
		})
	}
}

func TestLeftoversGoAfterARestart(t *testing.T) {
	t.Parallel()
	for name, node := range map[string]int{"of the source": 0, "of the target": 1} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := clustertest.Create(t, 2, 0, "appendonly yes")
			halfway(t, c[0], c[1])
			c[node].Stop()
			c[node].Restart()
			c.AwaitReady()
			awaitStored(t, c[1], none)
			c[0].Await("CLUSTER INFO", "migration_active_tasks:0")
			resume(t, c[0], c[1])
		})
	}
}

func TestLeftoversGoAfterAFailover(t *testing.T) {
	t.Parallel()
	c := clustertest.Create(t, 2, 1)
	source, target, successor := c[0], c[1], c[3]
	halfway(t, source, target)
	awaitStored(t, successor, some)
	successor.OK("CLUSTER FAILOVER")
	successor.Await("ROLE", "master")
	awaitStored(t, successor, none)
	awaitStored(t, target, none)
	c.AwaitReady()
	source.Await("CLUSTER INFO", "migration_active_tasks:0")
	resume(t, source, successor)
}

func TestAMoveWaitsForASaveAndThenCatchesUp(t *testing.T) {
	t.Parallel()
	c := clustertest.Create(t, 2, 0)
	run(t, c[0], repeat(20, "SET {b}# old")...)
	c[0].OK(slowly)
	require.Contains(t, c[0].Ask("BGSAVE"), "started")
	status := start(t, c[1])
	c[0].Await(status, "send-bulk")
	script := "#!lua flags=allow-cross-slot-keys\nredis.call('SET', '{b}1', 'new') redis.call('SET', '{f}1', 'stays') redis.call('DEL', '{b}2')"
	run(t, c[0], []string{"EVAL", script, "0"}, words("PEXPIRE {b}3 1"), words("RENAME {b}4 {b}renamed"))
	c[1].Await(status, "completed")
	c[1].Await("DBSIZE", "18")
	require.Equal(t, "new", c[1].Ask("GET {b}1"))
	require.Equal(t, "old", c[1].Ask("GET {b}renamed"))
	require.Equal(t, 18, stored(c[1]))
}
