package migration_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/cluster/clustertest"
	"github.com/sorrel-db/sorrel/internal/resptest"
)

const (
	// The first of two primaries has the slots of the tags {b} and {f}, and the second that of {a}.
	importB = "CLUSTER MIGRATION IMPORT 3300 3300"
	countB  = "CLUSTER COUNTKEYSINSLOT 3300"
	// slowly makes a snapshot take 10 ms a key, and so holds a move open.
	slowly = "CONFIG SET rdb-key-save-delay 10000"
)

func words(request string) []string { return strings.Fields(request) }

// run pipelines requests, none of which may fail.
func run(t *testing.T, n *clustertest.Node, requests ...[]string) []resptest.Reply {
	t.Helper()
	replies, err := n.Dial().Pipeline(requests)
	require.NoError(t, err)
	for i, reply := range replies {
		require.NotEqual(t, resptest.Error, reply.Kind, "%.100q: %s", requests[i], reply.Text)
	}
	return replies
}

// repeat returns a request for each number below n, which takes the place of every "#".
func repeat(n int, template string) (requests [][]string) {
	for i := range n {
		requests = append(requests, strings.Fields(strings.ReplaceAll(template, "#", fmt.Sprint(i+1))))
	}
	return requests
}

func start(t *testing.T, target *clustertest.Node) (status string) {
	t.Helper()
	id := target.Ask(importB)
	require.Regexp(t, "^[0-9a-f]{40}$", id)
	return "CLUSTER MIGRATION STATUS ID " + id
}

func move(t *testing.T, source, target *clustertest.Node) {
	t.Helper()
	status := start(t, target)
	target.Await(status, "completed")
	source.Await(status, "completed")
}

// stored counts a node's keys, hidden or not.
func stored(n *clustertest.Node) int {
	var shown, hidden int
	_, errShown := fmt.Sscanf(n.Ask("DBSIZE"), "%d", &shown)
	_, rest, _ := strings.Cut(n.Ask("CLUSTER INFO"), "hidden_keys:")
	if _, err := fmt.Sscan(rest, &hidden); err != nil || errShown != nil {
		return -1
	}
	return shown + hidden
}

func awaitStored(t *testing.T, n *clustertest.Node, isRight func(keys int) bool) {
	t.Helper()
	require.Eventually(t, func() bool { return isRight(stored(n)) }, 20*time.Second, 2*time.Millisecond)
}

func none(keys int) bool { return keys == 0 }
func some(keys int) bool { return keys > 0 }
