package hotkeys

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRankingFindsALateKeyAmongMany(t *testing.T) {
	r := ranking{}
	for i := range candidates {
		r.add([]byte("early"+strconv.Itoa(i)), 20)
	}
	for i := range 100_000 {
		r.add([]byte(strconv.Itoa(i)), 1)
		if i%100 == 0 {
			r.add([]byte("hot"), 1)
		}
	}
	require.LessOrEqual(t, len(r), candidates)
	top := r.top(1)[0]
	require.Equal(t, "hot", top.Name)
	require.InDelta(t, 950, top.Amount, 50)
}
