package migration_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/cluster/clustertest"
)

func TestLongPendingListsArriveThoughTheirEntriesAreGone(t *testing.T) {
	t.Parallel()
	c := clustertest.Create(t, 2, 0)
	source, target := c[0], c[1]
	run(t, source, slices.Concat(repeat(2500, "XADD {b}s #-1 field value"), repeat(3, "XGROUP CREATE {b}s g# 0"),
		repeat(4, "XREADGROUP GROUP g1 c# COUNT 600 STREAMS {b}s >"), repeat(2, "XREADGROUP GROUP g2 c# COUNT 400 STREAMS {b}s >"),
		repeat(1, "XREADGROUP GROUP g3 c# COUNT 300 STREAMS {b}s >"), repeat(9, "XCLAIM {b}s g1 thief 0 #7-1 TIME 1000# RETRYCOUNT #"))...)
	run(t, source, words("XNACK {b}s g1 FAIL IDS 2 1900-1 1800-1"), words("XACK {b}s g1 5-1"), words("XTRIM {b}s MINID 1100"),
		words("XDEL {b}s 2000-1"), words("XADD {b}s IDMP producer message * field last"))
	mayDiffer := regexp.MustCompile(`(seen-time|active-time|radix-tree-\w+)\W+\d+`)
	describe := func(n *clustertest.Node) []string {
		full := n.Ask("XINFO STREAM {b}s FULL COUNT 0")
		require.Contains(t, full, "thief")
		return strings.Split(mayDiffer.ReplaceAllString(full, ""), "]")
	}
	want := describe(source)
	move(t, source, target)
	got := describe(target)
	for i := range min(len(want), len(got)) {
		require.Equal(t, want[i], got[i])
	}
	require.Len(t, got, len(want))
}
