package setcmd_test

import (
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
)

func TestPopsGiveEachMemberOnce(t *testing.T) {
	c := commandtest.Dial(t, commandtest.Start(t, sorrel.Options{}).Addr())
	for prefix, size := range map[string]int{"": 100, "small:": 100, "large:": 3000} {
		var added, popped []string
		for i := range size {
			added = append(added, prefix+strconv.Itoa(i))
		}
		c.Ask(append([]string{"SADD", "s"}, added...)...)
		for c.Ask("EXISTS", "s").Text == "1" {
			popped = append(popped, c.Ask("SPOP", "s").Text)
			for _, member := range c.Ask("SPOP", "s", strconv.Itoa(size/7)).Elems {
				popped = append(popped, member.Text)
			}
		}
		require.NotEqual(t, added, popped)
		require.Equal(t, slices.Sorted(slices.Values(added)), slices.Sorted(slices.Values(popped)))
	}
}

func TestAbsurdSampleIsRefused(t *testing.T) {
	c := commandtest.Dial(t, commandtest.Start(t, sorrel.Options{}).Addr())
	c.Ask("SADD", "s", "x")
	require.Equal(t, "ERR value is out of range, a negative count may not be below -10000000", c.Ask("SRANDMEMBER", "s", "-10000001").Text)
	require.Len(t, c.Ask("SRANDMEMBER", "s", "10000001").Elems, 1)
}
