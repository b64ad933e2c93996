package server

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/snapshot"
)

func TestASnapshotCausesNoEviction(t *testing.T) {
	for name, value := range map[string][]string{
		"SET":    {strings.Repeat("v", 70_000)},
		"RPUSH":  slices.Repeat([]string{strings.Repeat("v", 1000)}, 70),
		"APPEND": {strings.Repeat("v", 30_000)}, // too short to be borrowed, so it goes to the shelf
	} {
		t.Run(name, func(t *testing.T) {
			const keys, added = 100, 10
			f := start(t, Options{})
			c := f.dial()
			add := func(from, to int) {
				for i := from; i < to; i++ {
					c.pipeline([][]string{append([]string{name, fmt.Sprint(i)}, value...)})
				}
			}
			add(0, keys)
			limit := strconv.FormatInt(f.shared.Heap.Used(), 10)
			c.pipeline([][]string{{"CONFIG", "SET", "maxmemory", limit, "maxmemory-policy", "allkeys-random"}})

			s := f.cut(snapshot.Options{SpillDir: t.TempDir()})
			add(keys, keys+added)
			reply, err := c.Do("DBSIZE")
			require.NoError(t, err)
			left, _ := strconv.Atoi(reply.Text)
			require.InDelta(t, keys, left, added-1)
			f.write(s, func() {})
		})
	}
}
