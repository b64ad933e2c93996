package cluster_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/cluster/clustertest"
)

func TestAFailedShardsKeysDoNotComeBackWithTheirSlot(t *testing.T) {
	t.Parallel()
	c := clustertest.Create(t, 3, 0, "appendonly yes", "cluster-node-timeout 500")
	lost, heir, name := c[0], c[1], c[0].Name()
	lost.Await("SET b deleted", "OK")
	lost.Await("SET f kept", "OK")
	lost.Stop()
	heir.Await("CLUSTER INFO", "cluster_state:fail")
	heir.Await("CLUSTER COUNT-FAILURE-REPORTS "+name, "1")
	heir.Await("CLUSTER DELSLOTS 3300", "OK")
	heir.OK("CLUSTER ADDSLOTS 3300")

	lost.Restart()
	lost.Await("CLUSTER SETSLOT 3300 NODE "+name, "OK")
	lost.Await("MGET b {b}other", "[(nil), (nil)]")
	lost.Await("GET f", "kept")
	heir.Await("CLUSTER COUNT-FAILURE-REPORTS "+name, "0")
}

// It follows docs/cluster.md.
func TestANewClusterOnTheDataOfAMinority(t *testing.T) {
	t.Parallel()
	c := clustertest.Create(t, 2, 1, "appendonly yes", noTimeout)
	c[0].OK("SET b kept")
	c[1].OK("SET a kept")
	for _, n := range c {
		n.Stop()
	}
	survivors := clustertest.Cluster{c[0], c[3]}
	for i, n := range survivors {
		require.NoError(t, os.Remove(filepath.Join(n.Dir, "nodes.conf.db")))
		n.Restart()
		n.OK("CLUSTER ADDSLOTSRANGE " + []string{"0 8191", "8192 16383"}[i])
	}
	survivors.Meet()
	survivors.AwaitReady()
	require.Equal(t, []string{"kept", "kept"}, []string{survivors.Ask("GET a"), survivors.Ask("GET b")})
}

func TestANodeRefusesWhatItDoesNotDo(t *testing.T) {
	t.Parallel()
	n := clustertest.NewNode(t, "cluster-slot-stats-enabled yes")
	require.Contains(t, n.Ask("CONFIG SET cluster-slot-stats-enabled mem"), "mem is not supported")
	require.Contains(t, n.Ask("CONFIG SET cluster-allow-replica-migration yes"), "yes is not supported")
}

func TestATransactionDoesNotWaitForItself(t *testing.T) {
	t.Parallel()
	n := clustertest.NewNode(t, noTimeout)
	n.OK("CLUSTER ADDSLOTSRANGE 0 16383")
	conn := n.Dial()
	for _, request := range []string{"MULTI", "SET b 1", "CLUSTER DELSLOTS 3300"} {
		do(t, conn, request)
	}
	require.Contains(t, do(t, conn, "EXEC"), "cannot be given up")
	require.Contains(t, n.Ask("EVAL redis.call('cluster','delslots',3300) 1 b"), "cannot be given up")
	require.Equal(t, "1", n.Ask("GET b"))
}
