package sentinel

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/failover"
)

func TestALoneSentinelHandsOver(t *testing.T) {
	t.Parallel()
	a := newProcess(t, "")
	b := newProcess(t, "replica-priority 1\nreplicaof "+spaced(a.addr))
	newProcess(t, "replicaof "+spaced(a.addr))
	s := newSentinel(t, a.addr, 1)
	events := s.dial()
	defer hangUp(events)
	_, err := events.Do("SUBSCRIBE", "+switch-master")
	require.NoError(t, err)
	s.awaitField("num-in-sync-slaves", 2)
	a.await("SET k v", "OK")
	b.expect("GET k", `"v"`)
	b.expect("REPLICAOF NO ONE", "decided by its sentinels")
	a.expect("FAILOVER", "decided by its sentinels")

	s.expect("SENTINEL FAILOVER m", "OK")
	event, err := events.Receive()
	require.NoError(t, err)
	require.Equal(t, "m "+spaced(a.addr)+" "+spaced(b.addr), event.Elems[2].Text)
	b.await("SET k w", "OK")
	a.await("GET k", `"w"`)
	a.expect("SET k x", "READONLY")
	b.expect("INFO stats", "sync_full:0")

	s.stop()
	s.start(monitoring(a.addr, 1))
	s.expect("SENTINEL MASTER m", `"config-epoch", "2"`)
	b.stop()
	b.start("")
	b.expect("SET k y", "READONLY")
}

func TestAStaleReplicaIsPromotedOnlyByForce(t *testing.T) {
	t.Parallel()
	a := newProcess(t, "")
	b := newProcess(t, "replicaof "+spaced(a.addr))
	s := newSentinel(t, a.addr, 1)
	s.awaitField("num-in-sync-slaves", 1)
	b.stop()
	a.await("SET k v", "OK")
	a.stop()
	b.start("")
	s.await("SENTINEL MASTER m", "no node that is known to hold")
	s.expect("SENTINEL FAILOVER m", "NOGOODSLAVE")
	s.expect("SENTINEL FAILOVER m FORCE", "OK")
	b.await("SET k w", "OK")

	s.expect("SENTINEL REMOVE m", "OK")
	b.await("SENTINEL.RELEASE", "OK")
	b.expect("REPLICAOF NO ONE", "OK")
}

func TestSentinelsJoinAndLeave(t *testing.T) {
	t.Parallel()
	a := newProcess(t, "failover-required yes")
	first := newSentinel(t, a.addr, 2)
	first.expect("SENTINEL CKQUORUM m", "NOQUORUM 1 usable")
	a.expect("SET k v", "READONLY")
	second, third := newSentinel(t, a.addr, 2), newSentinel(t, a.addr, 2)
	third.await("SENTINEL CKQUORUM m", "OK 3 usable")
	a.await("SET k v", "OK")
	second.expect("SENTINEL SET m quorum 1", "OK")
	first.awaitField("quorum", 1)

	third.stop()
	first.await("SENTINEL SENTINELS m", "s_down")
	first.expect("SENTINEL RESET *", "1")
	second.awaitField("num-other-sentinels", 1)
}

func TestAsyncWritesDoNotWait(t *testing.T) {
	t.Parallel()
	a := newProcess(t, "failover-durability async")
	b := newProcess(t, "replicaof "+spaced(a.addr))
	s := newSentinel(t, a.addr, 1)
	s.awaitField("num-in-sync-slaves", 1)
	s.stop()
	b.stop()
	a.expect("SET k v", "OK")
}

func TestADeposedPrimaryAcknowledgesNothingAndFreesItsWriters(t *testing.T) {
	t.Parallel()
	a := newProcess(t, "")
	b := newProcess(t, "replicaof "+spaced(a.addr))
	s := newProcess(t, monitoring(a.addr, 1)+"sentinel down-after-milliseconds m 60000\n", "--sentinel")
	s.awaitField("num-in-sync-slaves", 1)
	a.await("SET k v", "OK")
	s.stop()
	b.stop()

	writer := a.dial()
	defer hangUp(writer)
	writer.Queue("SET", "k", strings.Repeat("x", 33<<20)) // the next write waits for the journal
	writer.Queue("SET", "k", "w")
	require.NoError(t, writer.Flush())
	a.await("INFO commandstats", "cmdstat_set:calls=2")
	a.expect("PING", "PONG")

	order := failover.Order{View: a.view()}
	view := &order.View
	view.Version, view.Epoch, view.Primary = view.Version+1, view.Epoch+1, view.InSync[1]
	text, err := json.Marshal(order)
	require.NoError(t, err)
	a.ask(failover.OrderCommand + " " + string(text))
	a.await("INFO replication", "epoch=2")
	_, err = writer.Receive()
	require.Error(t, err)
}

func TestAPrimaryThatStoppedLoggingDoesNotOverwriteItsReplica(t *testing.T) {
	t.Parallel()
	const logged = "appendonly yes\n"
	a := newProcess(t, logged)
	b := newProcess(t, logged+"replicaof "+spaced(a.addr))
	s := newSentinel(t, a.addr, 1)
	s.awaitField("num-in-sync-slaves", 1)
	a.await("SET k old", "OK")
	a.expect("CONFIG SET appendonly no", "OK")
	a.awaitClaim(`"Logging":false`)
	b.awaitClaim(`"Logging":true`)
	a.await("SET k new", "OK")
	for _, p := range []*process{s, a, b} {
		p.stop()
	}
	a.start(logged)
	b.start(logged)
	s.start(monitoring(a.addr, 1))
	b.await("APPEND k er", "5")
	a.await("GET k", `"newer"`)
}

func TestSaysThatANodeIsNotSorrel(t *testing.T) {
	t.Parallel()
	other, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer hangUp(other)
	go func() {
		for conn, err := other.Accept(); err == nil; conn, err = other.Accept() {
			_, _ = bufio.NewReader(conn).ReadString('}')
			_, _ = fmt.Fprint(conn, "-ERR unknown command 'SENTINEL.ORDER'\r\n")
			defer hangUp(conn)
		}
	}()
	s := newProcess(t, "sentinel monitor m "+spaced(other.Addr().String())+" 1", "--sentinel")
	for _, request := range []string{"GET-MASTER-ADDR-BY-NAME", "MASTER", "CKQUORUM"} {
		s.await("SENTINEL "+request+" m", "not a Sorrel node")
	}
}

func TestCommands(t *testing.T) {
	t.Parallel()
	a := newProcess(t, "")
	s := newProcess(t, "", "--sentinel")
	monitor := "SENTINEL MONITOR m " + spaced(a.addr) + " 2"
	for _, c := range [][2]string{
		{monitor, "OK"},
		{monitor, "ERR Duplicate master name."},
		{"SENTINEL MONITOR n 127.0.0.1 1 0", "ERR Quorum must be 1 or greater."},
		{"SENTINEL MONITOR n 127.0.0.1 99999 1", "ERR Invalid port number."},
		{"SENTINEL MASTER x", "ERR No such master with that name"},
		{"SENTINEL SET m quorum 0", "ERR Invalid argument '0' for SENTINEL SET 'quorum'"},
		{"SENTINEL SET m quorum 1 foo 0", "ERR Unknown option or number of arguments for SENTINEL SET 'foo'"},
		{"SENTINEL MASTER m", `"quorum", "2"`},
		{"SENTINEL SET m notification-script x", "not supported by Sorrel"},
		{"SENTINEL PEER m {", "ERR the envelopes are malformed"},
		{"SENTINEL HELP", "CKQUORUM"},
		{"GET k", "ERR unknown command"},
		{"ROLE", `["sentinel", ["m"]]`},
		{"HELLO 2", `"mode", "sentinel"`},
		{"INFO", "redis_mode:sentinel"},
		{"INFO sentinel", "master0:name=m,"},
	} {
		s.expect(c[0], c[1])
	}
	s.await("SENTINEL MASTER m", "NOAUTH")
	a.expect(`SENTINEL.ORDER {"View":{"Group":"g"}}`, "ERR the view is malformed")
	s.expect("SENTINEL SET m auth-pass secret quorum 1", "OK")
	id := s.ask("SENTINEL MYID")
	s.stop()
	s.start("")
	s.expect("SENTINEL MYID", id)
	s.await("SENTINEL CKQUORUM m", "OK 1 usable")
}
