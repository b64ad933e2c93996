package clustercmd_test

import (
	"flag"
	"testing"
	"time"

	"github.com/sorrel-db/sorrel/internal/cluster/clustertest"
	"github.com/sorrel-db/sorrel/internal/oracle"
)

const recordings = "testdata"

var record = flag.Bool("record", false, "replace the answers under testdata with those of a real Redis cluster")

func TestRecorded(t *testing.T) {
	if t.Parallel(); *record {
		oracle.RecordCluster(t, recordings)
		return
	}
	oracle.Replay(t, recordings, func(t *testing.T, config string) oracle.Server {
		t.Helper()
		server := oracle.Server{Advance: time.Sleep}
		for _, n := range clustertest.Create(t, 2, 1, "cluster-node-timeout 15000", config) {
			server.Nodes = append(server.Nodes, oracle.Node{Addr: n.Addr, Name: n.Name()})
		}
		return server
	})
}

func TestRecordingsMatchRedis(t *testing.T) {
	t.Parallel()
	oracle.VerifyCluster(t, recordings)
}
