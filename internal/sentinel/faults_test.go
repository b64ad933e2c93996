package sentinel

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/failover"
)

func TestAPrimaryThatComesBackEmptyServesNoRead(t *testing.T) {
	t.Parallel()
	a := newProcess(t, "")
	b := newProcess(t, "replica-priority 0\nreplicaof "+spaced(a.addr))
	s := newSentinel(t, a.addr, 1)
	s.awaitField("num-in-sync-slaves", 1)
	a.await("SET k v", "OK")
	a.stop()
	a.start("")
	a.expect("GET k", "cannot be sure")

	a.stop()
	_, port := splitAddr(a.addr)
	require.NoError(t, os.Remove(filepath.Join(filepath.Dir(a.file), "failover-"+port+".json")))
	a.start("")
	a.await("INFO replication", "epoch=1")
	a.expect("GET k", "cannot be sure")

	b.expect("CONFIG SET replica-priority 1", "OK")
	a.await("GET k", `"v"`)
}

func TestOnlyInSyncReplicasAreEnoughToWrite(t *testing.T) {
	t.Parallel()
	a := newProcess(t, "min-replicas-to-write 1")
	s := newSentinel(t, a.addr, 1)
	s.awaitField("config-epoch", 1)
	s.stop()
	newProcess(t, "replicaof "+spaced(a.addr))
	a.await("INFO replication", "state=online")
	a.expect("SET k v", "NOREPLICAS")
	s.start(monitoring(a.addr, 1))
	a.await("SET k v", "OK")
}

func TestAPasswordCanBeGivenToTheSentinelsFirst(t *testing.T) {
	t.Parallel()
	a := newProcess(t, `requirepass ""`)
	s := newSentinel(t, a.addr, 1)
	s.awaitField("config-epoch", 1)
	a.expect("CONFIG SET requirepass secret", "OK")
	s.expect("SENTINEL SET m auth-pass wrong", "OK")
	s.await("SENTINEL MASTER m", "WRONGPASS")
}

func TestAPrimaryThatWasShutDownResumesFromItsSuccessor(t *testing.T) {
	t.Parallel()
	a := newProcess(t, "")
	b := newProcess(t, "replicaof "+spaced(a.addr))
	s := newSentinel(t, a.addr, 1)
	s.awaitField("num-in-sync-slaves", 1)
	a.await("SET k v", "OK")
	a.ask("SHUTDOWN SAVE")
	a.stop()
	a.start("maxmemory 1\nmaxmemory-policy allkeys-lru")
	b.await("APPEND k w", "2")
	a.await("GET k", `"vw"`)
	b.expect("INFO stats", "sync_full:0")
}

func TestANodeIsNotReleasedFromRunningSentinels(t *testing.T) {
	t.Parallel()
	a := newProcess(t, "")
	s := newSentinel(t, a.addr, 1)
	s.awaitField("config-epoch", 1)
	order, err := json.Marshal(failover.Order{View: a.view()})
	require.NoError(t, err)
	conn := a.dial()
	defer hangUp(conn)
	conn.Queue(failover.OrderCommand, string(order)) // however slow the sentinel is
	conn.Queue(failover.ReleaseCommand)
	require.NoError(t, conn.Flush())
	_, err = conn.Receive()
	require.NoError(t, err)
	reply, err := conn.Receive()
	require.NoError(t, err)
	require.Contains(t, reply.Text, "still running")
}

func (p *process) view() failover.View {
	conn := p.dial()
	defer hangUp(conn)
	reply, err := conn.Do(failover.OrderCommand, "{}")
	require.NoError(p.t, err)
	var report failover.Report
	require.NoError(p.t, json.Unmarshal([]byte(reply.Text), &report))
	return report.View
}
