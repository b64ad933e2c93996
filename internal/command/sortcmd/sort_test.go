package sortcmd_test

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
)

func numbers(n int) (texts []string) {
	for i := range n {
		texts = append(texts, strconv.Itoa(i))
	}
	return texts
}

func TestAbsurdPatternsAreRefused(t *testing.T) {
	c := commandtest.Dial(t, commandtest.Start(t, sorrel.Options{}).Addr())
	megabyte := strings.Repeat("x", 1<<20)
	c.Ask(append([]string{"RPUSH", "l"}, slices.Repeat([]string{"1"}, 4000)...)...)
	c.Ask("MSET", "big:1", megabyte, "d", "kept")

	for want, options := range map[string][][]string{
		"more than 10000000 values": {slices.Repeat([]string{"GET", "#"}, 2501)},
		"more than 2 GB":            {{"BY", megabyte + "*"}, {"GET", megabyte + "*"}, {"GET", "big:*"}},
	} {
		for _, words := range options {
			require.Contains(t, c.Ask(append([]string{"SORT", "l", "STORE", "d"}, words...)...).Text, want)
		}
	}
	require.Equal(t, "kept", c.Ask("GET", "d").Text)
	require.Len(t, c.Ask("SORT", "l", "GET", "big:*", "LIMIT", "0", "2").Elems, 2)
}

// Each write changes all the weights at once, so those that a sort fetches must be in the order that it found.
func TestPatternsSeeOneInstant(t *testing.T) {
	for size, rounds := range map[int]int{20: 300, 6000: 8} { // under locks, and as a job
		addr := commandtest.Start(t, sorrel.Options{}).Addr()
		reweigh := func(shift int) []string {
			request := []string{"MSET"}
			for i, name := range numbers(size) {
				request = append(request, "w:"+name, strconv.Itoa((i+shift)%size))
			}
			return request
		}
		setup := commandtest.Dial(t, addr)
		setup.Ask(append([]string{"SADD", "a"}, numbers(size)...)...)
		setup.Ask(append([]string{"RPUSH", "b"}, numbers(size)...)...)
		setup.Ask(reweigh(0)...)

		var running sync.WaitGroup
		for _, source := range []string{"a", "b", "a", "b"} {
			c := commandtest.Dial(t, addr)
			running.Go(func() {
				for round := range rounds {
					replies, err := c.Pipeline([][]string{reweigh(round), {"SORT", source, "BY", "w:*", "GET", "w:*", "LIMIT", "0", "10"}})
					if !assert.NoError(t, err) {
						return
					}
					assert.Equal(t, `["`+strings.Join(numbers(10), `", "`)+`"]`, replies[1].String())
				}
			})
		}
		running.Wait()
	}
}
