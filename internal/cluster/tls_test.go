package cluster_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/cluster/clustertest"
	"github.com/sorrel-db/sorrel/internal/peer/peertest"
	"github.com/sorrel-db/sorrel/internal/tlsconfig/tlstest"
)

// tlsPair returns two nodes that have a TLS port and one authority.
func tlsPair(t *testing.T, directives string) (c clustertest.Cluster) {
	t.Helper()
	dir := t.TempDir()
	ca, err := tlstest.New(dir, "ca", nil)
	require.NoError(t, err)
	own, err := tlstest.New(dir, "node", ca)
	require.NoError(t, err)
	for range 2 {
		c = append(c, clustertest.NewNode(t, directives, fmt.Sprintf(
			"tls-port %s\ntls-ca-cert-file %q\ntls-cert-file %q\ntls-key-file %q", peertest.FreePort(t), ca.CertFile, own.CertFile, own.KeyFile)))
	}
	return c
}

func TestTLS(t *testing.T) {
	t.Parallel()
	c := tlsPair(t, "tls-cluster yes\ntls-replication yes")
	c[0].OK("CLUSTER ADDSLOTSRANGE 0 16383")
	c.Meet()
	c[1].OK("CLUSTER REPLICATE " + c[0].Name())
	c.AwaitReady()
	require.Contains(t, c[1].Ask("INFO replication"), fmt.Sprintf("master_port:%d\r", c[0].Config().TLS.Port))
}

func TestAPlainBusIsNoWayRoundClientCertificates(t *testing.T) {
	t.Parallel()
	c := tlsPair(t, "port 0") // the test's own listener stays
	c[0].Meet(c[1])
	require.Contains(t, c[1].Ask("CLUSTER INFO"), "cluster_known_nodes:1\r")
	for _, n := range c {
		n.OK("CONFIG SET requirepass secret")
	}
	c[1].Await("CLUSTER INFO", "cluster_known_nodes:2\r")
}
