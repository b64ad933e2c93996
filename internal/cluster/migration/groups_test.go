package migration_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/cluster/clustertest"
	"github.com/sorrel-db/sorrel/internal/resptest"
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

func TestManyGroupsConsumersReleasesAndMessagesArriveInShortCommands(t *testing.T) {
	t.Parallel()
	c := clustertest.Create(t, 2, 0, "appendonly yes")
	source, target := c[0], c[1]
	long := strings.Repeat("x", 400)
	run(t, source, slices.Concat(repeat(2500, "XADD {b}s #-1 field value"), repeat(1, "XGROUP CREATE {b}s a 0"),
		repeat(1, "XREADGROUP GROUP a reader STREAMS {b}s >"), repeat(300, "XGROUP CREATECONSUMER {b}s a #"+long),
		repeat(300, "XGROUP CREATE {b}s g#"+long+" #-1 ENTRIESREAD #"), repeat(1, "XREADGROUP GROUP g9"+long+" reader COUNT 2 STREAMS {b}s >"),
		repeat(249, "XNACK {b}s a FAIL IDS 5 #7-1 #3-1 #4-1 #9-1 #1-1 RETRYCOUNT #"), repeat(1, "XCFGSET {b}s IDMP-DURATION 5000 IDMP-MAXSIZE 150"),
		repeat(200, "XADD {b}s IDMP p #"+long+" * field value"), repeat(200, "XADD {b}s IDMP q# "+long+" * field value"))...)
	run(t, source, words("XADD {b}s IDMP q1 "+long+" * a duplicate"), words("XTRIM {b}s MAXLEN 100"))
	mayDiffer := regexp.MustCompile(`(seen-time|active-time|radix-tree-\w+)\W+-?\d+`)
	essence := func(replies []resptest.Reply) any {
		return strings.Split(mayDiffer.ReplaceAllString(fmt.Sprint(replies), ""), "]")
	}
	reads := [][]string{words("XINFO STREAM {b}s FULL COUNT 0")}
	repeated := [][]string{words("XADD {b}s IDMP p 51" + long + " * a b"), words("XADD {b}s IDMP q200 " + long + " * a b")}
	wantIDs, want := run(t, source, repeated...), essence(run(t, source, reads...))

	move(t, source, target)
	require.Equal(t, want, essence(run(t, target, reads...)))
	requireReplayable(t, target, reads, essence)
	require.Equal(t, wantIDs, run(t, target, repeated...))
	run(t, target, words("XTRIM {b}s MAXLEN 0"), words("XSETID {b}s 0-0"), words("XADD {b}s 13-1 a b"), words("XADD {b}s 17-1 a b"))
	require.Regexp(t, "17-1.*13-1", target.Ask("XREADGROUP GROUP a next COUNT 2 CLAIM 0 STREAMS {b}s >"), "the order of release")
}
