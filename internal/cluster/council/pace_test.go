package council

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestRaftWaitsLongerAfterASlowStore(t *testing.T) {
	for name, c := range map[string]struct {
		took, timeout, from time.Duration
		beats               int // in two seconds
	}{
		"a fast disk":           {5 * time.Millisecond, time.Minute, 0, 40},
		"a slow one":            {time.Second, time.Minute, 0, 4},
		"under a short timeout": {time.Second, time.Second, 0, 20},
		"long afterwards":       {time.Second, time.Minute, time.Minute, 40},
	} {
		council, beats := new(Council), 0
		council.Stored(0, c.took)
		council.Stored(0, time.Millisecond)
		for now := c.from + TickInterval; now <= c.from+2*time.Second; now += TickInterval {
			if council.pace.allowsBeat(now, c.timeout) {
				beats++
			}
		}
		require.Equal(t, c.beats, beats, name)
	}
}
