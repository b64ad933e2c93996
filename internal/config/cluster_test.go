package config_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestClusterSettings(t *testing.T) {
	c, err := read("cluster-enabled yes\nport 7000\ntls-port 7001\ntls-cluster yes\ncluster-node-timeout 9223372036854775807\n")
	require.NoError(t, err)
	require.Equal(t, []any{"cluster", 1, 17001, 24 * time.Hour}, []any{c.Mode(), c.Databases, c.BusPort(), c.Cluster.NodeTimeout()})

	for line, want := range map[string]string{
		"replicaof localhost 1":               "not allowed in cluster mode",
		"port 55536":                          "cluster-port: must be set",
		`cluster-announce-hostname "a\nb"`:    "Hostnames may only contain",
		"cluster-announce-ip fe80::1%a,b":     "Hostnames may only contain",
		"cluster-announce-human-nodename a=b": "invalid character",
	} {
		_, err := read("cluster-enabled yes\n" + line)
		require.ErrorContains(t, err, want, line)
	}
}
