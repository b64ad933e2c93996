package clustercmd_test

import (
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/cluster/clustertest"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
)

// The keys with the tag {b} are in this slot, which is the first of two primaries'.
const moving = "3300"

func open(source, target *clustertest.Node) {
	target.OK("CLUSTER SETSLOT " + moving + " IMPORTING " + source.Name())
	source.OK("CLUSTER SETSLOT " + moving + " MIGRATING " + target.Name())
}

func migration(addr, key string) string {
	return fmt.Sprintf("MIGRATE %s %s 0 10000", strings.Replace(addr, ":", " ", 1), key)
}

// asking sends a request after ASKING.
func asking(t *testing.T, n *clustertest.Node, request string) string {
	t.Helper()
	c := commandtest.Dial(t, n.Addr)
	c.Ask("ASKING")
	return c.Ask(strings.Fields(request)...).String()
}

// intercept has a MIGRATE lose its connection, and returns the restore that it sent. Before that, it gives it to a function.
func intercept(t *testing.T, source *clustertest.Node, key string, early func(restore string)) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { require.NoError(t, listener.Close()) }()
	operator := commandtest.Dial(t, source.Addr)
	operator.Send(migration(listener.Addr().String(), key))
	conn, err := listener.Accept()
	require.NoError(t, err)
	_, err = io.ReadFull(conn, make([]byte, len("*2\r\n$6\r\nSELECT\r\n$1\r\n0\r\n")))
	require.NoError(t, err)
	_, err = io.WriteString(conn, "+OK\r\n")
	require.NoError(t, err)
	restore := make([]byte, 4096)
	n, err := conn.Read(restore)
	require.NoError(t, err)
	early(string(restore[:n]))
	require.NoError(t, conn.Close())
	require.Contains(t, operator.Next().Text, "IOERR")
	return string(restore[:n])
}

func deliver(t *testing.T, n *clustertest.Node, request string) string {
	t.Helper()
	c := commandtest.Dial(t, n.Addr)
	c.QueueRaw(request)
	require.NoError(t, c.Flush())
	return c.Next().Text
}

func TestMigrateInDoubtLeavesOneOwner(t *testing.T) {
	t.Parallel()
	c := clustertest.Create(t, 2, 0)
	source, target := c[0], c[1]
	source.OK("MSET {b}deleted 1 {b}retried 1 {b}delayed 1")
	open(source, target)
	arrives := func(restore string) { require.Equal(t, "OK", deliver(t, target, restore)) }

	intercept(t, source, "{b}deleted", arrives)
	require.Equal(t, "1", source.Ask("DEL {b}deleted"))
	require.Equal(t, "(nil)", asking(t, target, "GET {b}deleted"))

	intercept(t, source, "{b}retried", arrives)
	require.Equal(t, "2", source.Ask("INCR {b}retried"))
	source.OK(migration(target.Addr, "{b}retried"))
	require.Equal(t, `"2"`, asking(t, target, "GET {b}retried"))

	delayed := intercept(t, source, "{b}delayed", func(string) {})
	require.Equal(t, "1", source.Ask("DEL {b}delayed"))
	require.Contains(t, deliver(t, target, delayed), "TRYAGAIN")

	target.OK("CLUSTER SETSLOT " + moving + " NODE " + target.Name())
	require.Equal(t, `["{b}retried"]`, target.Ask("KEYS *"))
	require.Equal(t, "MOVED "+moving+" "+target.Addr, source.Ask("GET {b}retried"))
}

func TestWritesInDoubtAreRefusedWhileTheTargetIsAway(t *testing.T) {
	t.Parallel()
	c := clustertest.Create(t, 3, 0, "appendonly yes", "cluster-require-full-coverage no")
	source, target := c[0], c[1]
	source.OK("SET {b} 1")
	open(source, target)
	intercept(t, source, "{b}", func(restore string) {
		require.Equal(t, "OK", deliver(t, target, restore))
		target.Stop()
	})
	source.Await("DEL {b}", "TRYAGAIN")
	require.Equal(t, "1", source.Ask("GET {b}"))
	target.Restart()
	source.Await("INCR {b}", "2")
	require.Equal(t, "0", target.Ask("DBSIZE"))
}

func TestSuccessorRecallsCopies(t *testing.T) {
	t.Parallel()
	c := clustertest.Create(t, 2, 1)
	source, target, heir := c[0], c[1], c[2]
	source.OK("MSET {b}both 1 {b}moved 1")
	open(source, target)
	source.OK(migration(target.Addr, "{b}moved"))
	source.OK(migration(target.Addr, "{b}both") + " COPY") // as if it had died before its delete was safe
	heir.OK("CLUSTER FAILOVER")
	heir.Await("SET {b}both 2", "OK")
	require.Equal(t, `["{b}moved"]`, target.Ask("KEYS *"))
}

func TestTokensRiseAtTheNewOwner(t *testing.T) {
	t.Parallel()
	c := clustertest.Create(t, 2, 0, "appendonly yes")
	source, target := c[0], c[1]
	const ahead = 8_000_000_000_000_000 // of any clock
	token := func(reply string) int64 {
		n, err := strconv.ParseInt(reply, 10, 64)
		require.NoError(t, err)
		return n
	}
	own := commandtest.Dial(t, source.Addr)
	own.Ask("SET", "{b}held", "me")
	dump := own.Ask("DUMP", "{b}held").Text
	require.Equal(t, "OK", own.Ask("RESTORE-ASKING", "{b}held", "0", dump, "REPLACE", "TOKEN", strconv.Itoa(ahead)).Text)
	released := token(source.Ask("LOCK.ACQUIRE {b}released me 100000"))
	require.Greater(t, released, int64(ahead))
	source.Ask("LOCK.RELEASE {b}released me")

	open(source, target)
	require.Contains(t, source.Ask("LOCK.ACQUIRE {b}released you 100000"), "ASK")
	target.Stop()
	target.Restart()
	c.AwaitReady()
	require.Greater(t, token(asking(t, target, "LOCK.ACQUIRE {b}released you 100000")), released)

	source.OK(migration(target.Addr, "{b}held"))
	target.OK("CLUSTER SETSLOT " + moving + " NODE " + target.Name())
	target.Stop()
	target.Restart()
	c.AwaitReady()
	require.EqualValues(t, ahead, token(target.Ask("LOCK.ACQUIRE {b}held me 100000")))
}

func TestOwnerKeepsASlotThatHasKeys(t *testing.T) {
	t.Parallel()
	c := clustertest.Create(t, 2, 0)
	source, target := c[0], c[1]
	source.OK("SET {b} 1")
	require.Contains(t, target.Ask("CLUSTER SETSLOT "+moving+" NODE "+target.Name()), "its owner still holds keys")
	source.OK("CLUSTER DELSLOTS " + moving)
	source.OK("CLUSTER ADDSLOTS " + moving)
	require.Equal(t, "1", source.Ask("GET {b}"))
}

func TestSlotThatChangesHandsHalfMovedWaitsForItsKeys(t *testing.T) {
	t.Parallel()
	c := clustertest.Create(t, 2, 0)
	source, target := c[0], c[1]
	source.OK("MSET {b}moved 1 {b}left 1")
	open(source, target)
	source.OK(migration(target.Addr, "{b}moved"))
	target.OK("CLUSTER DELSLOTS " + moving)
	target.OK("CLUSTER ADDSLOTS " + moving)
	target.OK("CLUSTER SETSLOT " + moving + " STABLE")
	require.Equal(t, "2", target.Ask("INCR {b}moved"))
	require.Contains(t, target.Ask("INCR {b}left"), "TRYAGAIN")
	source.OK("CLUSTER SETSLOT " + moving + " IMPORTING " + target.Name())
	source.OK(migration(target.Addr, "{b}left"))
	source.OK("CLUSTER SETSLOT " + moving + " STABLE")
	target.Await("SET {b}new 1", "OK")
	require.Equal(t, "2", target.Ask("INCR {b}left"))

	open(target, source) // and no key moves
	target.OK("CLUSTER DELSLOTS " + moving)
	target.OK("CLUSTER ADDSLOTS " + moving)
	target.Await("SET {b}newer 1", "OK")
}

func TestClientsHearThatASlotHasLeft(t *testing.T) {
	t.Parallel()
	c := clustertest.Create(t, 2, 0)
	source, target := c[0], c[1]
	caching, watching := commandtest.Dial(t, source.Addr), commandtest.Dial(t, source.Addr)
	caching.Ask("HELLO", "3")
	caching.Converse("CLIENT TRACKING ON => OK\nGET {b} => (null)")
	byPrefix := commandtest.Dial(t, source.Addr)
	byPrefix.Ask("HELLO", "3")
	byPrefix.Converse("CLIENT TRACKING ON BCAST => OK")
	watching.Converse("WATCH {b} => OK\nMULTI => OK\nSET c 1 => QUEUED")
	target.OK("CLUSTER SETSLOT " + moving + " NODE " + target.Name())
	require.Equal(t, `>["invalidate", ["{b}"]]`, caching.Next().String())
	require.Equal(t, `>["invalidate", (null)]`, byPrefix.Next().String())
	watching.Converse("EXEC => (nil array)")
}

func TestLockWaiterFollowsItsKey(t *testing.T) {
	t.Parallel()
	c := clustertest.Create(t, 2, 0)
	source, target := c[0], c[1]
	source.Ask("LOCK.ACQUIRE {b} me 100000")
	waiter := commandtest.Dial(t, source.Addr)
	waiter.Send("LOCK.ACQUIRE {b} you 100000 WAIT 100000")
	source.Await("INFO clients", "blocked_clients:1")
	open(source, target)
	source.OK(migration(target.Addr, "{b}"))
	require.Equal(t, "ASK "+moving+" "+target.Addr, waiter.Next().Text, "it must not take the lock that has only moved")
}
