package cluster_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/cluster/clustertest"
	"github.com/sorrel-db/sorrel/internal/persist/disk"
	"github.com/sorrel-db/sorrel/internal/resptest"
)

func TestRolesAreTheClustersToGive(t *testing.T) {
	t.Parallel()
	n := clustertest.NewNode(t)
	n.OK("FLUSHALL")
	for request, want := range map[string]string{
		"REPLICAOF NO ONE":  "ERR REPLICAOF not allowed in cluster mode.",
		"FAILOVER":          "ERR FAILOVER not allowed in cluster mode. Use CLUSTER FAILOVER command instead.",
		"SENTINEL.ORDER {}": "ERR a cluster's node is not managed by sentinels",
		"SENTINEL.RELEASE":  "ERR a cluster's node is not managed by sentinels",
	} {
		require.Equal(t, want, n.Ask(request))
	}
	require.Contains(t, n.Ask("CONFIG SET tls-cluster yes"), "tls-cluster needs tls-ca-cert-file")
}

func TestANodeSucceedsRedisInItsFolder(t *testing.T) {
	t.Parallel()
	const name = "8892aabad7bdd1e3607b8520998dfb28220f9a00"
	const line = name + " :0@0 myself,master - 0 0 4 connected 0-16383"
	n := clustertest.NewNode(t, "appendonly yes")
	n.OK("CLUSTER ADDSLOTSRANGE 0 16383")
	n.OK("SET k kept")
	twin := clustertest.NewNode(t)
	twin.Stop()
	twin.Directives = []string{fmt.Sprintf("cluster-config-file %q", filepath.Join(n.Dir, "nodes.conf"))}
	require.ErrorIs(t, twin.TryRestart(), disk.ErrLocked)

	n.Stop()
	path := filepath.Join(n.Dir, "nodes.conf")
	require.NoError(t, os.Remove(path+".db"))
	require.NoError(t, os.WriteFile(path, []byte(line+" [1->-"+name+"]"), 0o600))
	require.ErrorContains(t, n.TryRestart(), "redis-cli --cluster fix")

	require.NoError(t, os.WriteFile(path, []byte(line), 0o600))
	for range 2 {
		n.Restart()
		n.Await("GET k", "kept")
		require.Equal(t, name, n.Name())
		require.Contains(t, n.Ask("CLUSTER INFO"), "cluster_my_epoch:4")
		n.Stop()
	}
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, line, string(text))
}

func TestMessagesReachEachSubscriberOnce(t *testing.T) {
	t.Parallel()
	c := clustertest.Create(t, 2, 1, noTimeout)
	// All subscribe first, or one might get a message that was still on its way to its node.
	hear := subscribe(t, c, "SUBSCRIBE all")
	for _, n := range c {
		n.Ask("PUBLISH all first")
		n.Ask("EVAL redis.call('PUBLISH','all','second') 0")
		hear("first")
		hear("second")
	}
	shard := clustertest.Cluster{c[0], c[2]}
	hear = subscribe(t, shard, "SSUBSCRIBE b")
	for _, n := range append(shard, shard...) {
		n.Ask("SPUBLISH b " + n.Addr)
		hear(n.Addr)
	}
}

// subscribe puts a subscriber on each node, and returns a function that requires the next message of all.
func subscribe(t *testing.T, c clustertest.Cluster, request string) (hear func(want string)) {
	t.Helper()
	var subscribers []*resptest.Conn
	for _, n := range c {
		subscriber := n.Dial()
		do(t, subscriber, request)
		subscribers = append(subscribers, subscriber)
	}
	return func(want string) {
		t.Helper()
		for _, subscriber := range subscribers {
			message, err := subscriber.Receive()
			require.NoError(t, err)
			require.Equal(t, want, message.Elems[2].Text)
		}
	}
}

func TestOnlyAJoinNeedsThePassword(t *testing.T) {
	t.Parallel()
	c := clustertest.Create(t, 2, 0, "requirepass old")
	stranger := clustertest.NewNode(t, "requirepass guess")
	go stranger.Ask(c[0].MeetRequest()) // it waits for a while
	c[0].Await("ACL LOG", "cluster bus")
	require.Contains(t, c[0].Ask("CLUSTER INFO"), "cluster_known_nodes:2")
	stranger.Stop()

	c[0].OK("CONFIG SET requirepass new")
	c[1].Stop()
	c[1].Restart()
	c.AwaitReady()

	c[0].OK("ACL SETUSER copier on >secret +psync")
	joiner := clustertest.NewNode(t, "masteruser copier", "masterauth secret")
	joiner.Meet(c[0])
	joiner.Await("CLUSTER INFO", "cluster_known_nodes:3")
}

func TestAnnouncementsSpread(t *testing.T) {
	t.Parallel()
	c := clustertest.Create(t, 2, 0, noTimeout)
	require.Contains(t, c[1].Ask("GET b"), c[0].Addr)
	require.Contains(t, c[1].Ask("CLUSTER LINKS"), c[0].Name())
	c[0].OK("CONFIG SET cluster-announce-hostname localhost cluster-announce-port 7")
	c[1].OK("CONFIG SET cluster-preferred-endpoint-type hostname")
	c[1].Await("GET b", " localhost:7")
}
