package cluster_test

import (
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/cluster/clustertest"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/resptest"
)

// Of two primaries, the first has the key b and the second a.

const (
	patience, poll = 20 * time.Second, 5 * time.Millisecond
	// noTimeout is for tests that must not depend on one, nor fail by one on a busy machine.
	noTimeout = "cluster-node-timeout 600000"
)

func do(t *testing.T, conn *resptest.Conn, request string) string {
	t.Helper()
	reply, err := conn.Do(strings.Fields(request)...)
	require.NoError(t, err, request)
	return reply.String()
}

func TestAReplicaSucceedsAPrimaryThatIsGone(t *testing.T) {
	t.Parallel()
	c := clustertest.Create(t, 1, 2)
	c[2].OK("CONFIG SET cluster-replica-no-failover yes")
	c[0].OK("SET k acknowledged")
	c[0].Stop()
	c[1].Await("SET other 1", "OK")
	require.Equal(t, "acknowledged", c[1].Ask("GET k"))

	c[0].Move() // and it is empty
	c.AwaitReady()
	require.Contains(t, c[0].Ask("SET k 1"), c[1].Addr)
	require.Equal(t, c[1].Ask("DBSIZE"), c[0].Ask("DBSIZE"))
}

func TestAHandoverKeepsClientsConnected(t *testing.T) {
	t.Parallel()
	c := clustertest.Create(t, 1, 1, noTimeout)
	client := c[0].Dial()
	require.Contains(t, do(t, client, "SET k 1"), "OK")
	c[1].OK("CLUSTER FAILOVER")
	for reply := "OK"; !strings.Contains(reply, "MOVED"); reply = do(t, client, "SET k 2") {
		require.Contains(t, reply, "OK", "a command waits for the outcome, and is not refused")
	}
	c[1].OK("SET k 3")
}

func TestAShutdownHandsOver(t *testing.T) {
	t.Parallel()
	c := clustertest.Create(t, 1, 2, noTimeout)
	c[0].OK("SET k acknowledged")
	require.NoError(t, c[0].Shutdown(config.Shutdown{}))
	require.Eventually(t, func() bool { return c[1:].Ask("GET k") == "acknowledged" }, patience, poll)
}

func TestAFullStopOnNewAddresses(t *testing.T) {
	t.Parallel()
	c := clustertest.Create(t, 2, 1, "appendonly yes", noTimeout)
	name := c[0].Name()
	for _, key := range []string{"a", "b"} {
		require.Equal(t, "OK", c.Ask("SET "+key+" kept"))
	}
	for _, n := range c {
		n.Stop()
	}
	for _, n := range c {
		n.Move()
	}
	require.Contains(t, c[0].Ask("GET b"), "CLUSTERDOWN")
	require.Error(t, c[0].Ready())
	c.Meet()
	c.AwaitReady()
	require.Equal(t, []string{name, "kept", "kept"}, []string{c[0].Name(), c.Ask("GET a"), c.Ask("GET b")})
}

func TestAReplicaMovesAndIsReset(t *testing.T) {
	t.Parallel()
	c := clustertest.Create(t, 2, 1, noTimeout)
	c[0].OK("SET b first")
	c[1].OK("MSET {a}1 x {a}2 y")
	mover, name := c[2], c[2].Name()
	admin := mover.Dial()
	require.Contains(t, do(t, admin, "CLUSTER REPLICATE "+c[1].Name()), "OK")
	c.AwaitReady()
	require.Contains(t, do(t, admin, "DBSIZE"), "2")
	c[0].OK("SET b again")

	require.Contains(t, do(t, admin, "CLUSTER RESET HARD"), "OK")
	require.Contains(t, do(t, admin, "ROLE"), "master")
	require.Contains(t, do(t, admin, "DBSIZE"), "0")
	require.NotEqual(t, name, mover.Name())
	c[1].OK("SET a without-it")
	mover.Meet(c[0])
	mover.OK("CLUSTER REPLICATE " + c[0].Name())
	mover.Await("KEYS *", "b")
}

func TestAPrimaryThatIsDeposedAcknowledgesNothingThatIsLost(t *testing.T) {
	t.Parallel()
	c := clustertest.Create(t, 1, 1)
	var writers sync.WaitGroup
	var acknowledged atomic.Int64
	for range 4 {
		client := c[0].Dial()
		writers.Go(func() {
			for {
				if reply, err := client.Do("INCR", "k"); err != nil || reply.Kind != resptest.Integer {
					return
				}
				acknowledged.Add(1)
			}
		})
	}
	require.Eventually(t, func() bool { return acknowledged.Load() > 100 }, patience, poll)
	c[1].Await("CLUSTER FAILOVER FORCE", "OK")
	writers.Wait()
	c.AwaitReady()
	count, err := strconv.ParseInt(c.Ask("GET k"), 10, 64)
	require.NoError(t, err)
	require.GreaterOrEqual(t, count, acknowledged.Load())
}
