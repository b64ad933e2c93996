// Package clustertest runs a cluster's nodes in the test's own process, on loopback, and stops them when the test ends.
package clustertest

import (
	"fmt"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/slot"
)

const (
	// Timeout is the node timeout, unless a test's directives set another.
	Timeout = time.Second

	maxVoters = 5

	patience, poll = 20 * time.Second, 5 * time.Millisecond
)

// A Cluster is some nodes.
type Cluster []*Node

// Start starts nodes that have yet to meet. The directives are lines of redis.conf.
func Start(tb testing.TB, nodes int, directives ...string) (c Cluster) {
	tb.Helper()
	for range nodes {
		c = append(c, NewNode(tb, directives...))
	}
	return c
}

// Create starts a cluster whose slots are shared out evenly, and returns once all its replicas are in sync.
// The primaries come first. Node i after them replicates primary i modulo their number.
func Create(tb testing.TB, primaries, replicasEach int, directives ...string) Cluster {
	tb.Helper()
	c := Start(tb, primaries*(1+replicasEach), directives...)
	for i, n := range c[:primaries] {
		n.OK(fmt.Sprintf("CLUSTER ADDSLOTSRANGE %d %d", i*slot.Count/primaries, (i+1)*slot.Count/primaries-1))
	}
	c.Meet()
	for i, n := range c[primaries:] {
		n.Await("CLUSTER REPLICATE "+c[i%primaries].Name(), "OK") // on a busy machine, an election may outlast it
	}
	for _, n := range c { // or the loss of one node might be that of a majority
		n.Await("CLUSTER INFO", fmt.Sprintf("cluster_voters:%d\r", (min(len(c), maxVoters)-1)|1))
	}
	c.AwaitReady()
	return c
}

// Meet joins the nodes, and returns once each knows all the others.
func (c Cluster) Meet() {
	for _, n := range c[1:] {
		n.Meet(c[0])
	}
	for _, n := range c {
		n.Await("CLUSTER INFO", "cluster_known_nodes:"+strconv.Itoa(len(c))+"\r")
	}
}

// AwaitReady waits until every node serves or is in sync, and has heard the same of the others.
func (c Cluster) AwaitReady() {
	for _, n := range c {
		require.EventuallyWithT(n.tb, func(t *assert.CollectT) { assert.NoError(t, n.Ready()) }, patience, poll, n.Addr)
	}
	require.EventuallyWithT(c[0].tb, func(t *assert.CollectT) {
		for _, n := range c {
			assert.Contains(t, n.Ask("CLUSTER INFO"), "cluster_state:ok")
			assert.Equal(t, c[0].Ask("CLUSTER SLOTS"), n.Ask("CLUSTER SLOTS"))
		}
	}, patience, poll)
}

// Ask is [Node.Ask] at the first node, and then at the one that it redirects to.
func (c Cluster) Ask(request string) string {
	answer := c[0].Ask(request)
	for _, n := range c {
		if strings.HasPrefix(answer, "MOVED ") && strings.HasSuffix(answer, " "+n.Addr) {
			return n.Ask(request)
		}
	}
	return answer
}

func listen(tb testing.TB, addr string) (l net.Listener, port string) {
	tb.Helper()
	l, err := net.Listen("tcp", addr)
	require.NoError(tb, err)
	return l, strconv.Itoa(l.Addr().(*net.TCPAddr).Port)
}
