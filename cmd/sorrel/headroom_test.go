package main

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestHeadroomLastsWhileCollectionsAreFrequent(t *testing.T) {
	percent, now := usualPercent, time.Now()
	h := headroom{percent: percent, setPercent: func(p int) { percent = p }}
	collect := func(times int, gap time.Duration, inUse int64) {
		for range times {
			now = now.Add(gap)
			h.collected(now, inUse)
		}
	}
	collect(10, 2*frequentGap, 1<<20)
	require.Equal(t, usualPercent, percent)
	require.False(t, h.lapse(now.Add(garbagePeriod)))

	collect(frequentAfter, frequentGap/2, 1<<20)
	require.Equal(t, mostPercent, percent)
	collect(1, 2*frequentGap, headroomBytes/2)
	require.Equal(t, 2*usualPercent, percent, "the headroom is a fixed amount")
	collect(frequentAfter, frequentGap/2, 10*headroomBytes)
	require.Equal(t, usualPercent, percent, "which a large heap has anyway")

	collect(1, frequentGap/2, 0)
	require.False(t, h.lapse(now.Add(garbagePeriod/2)))
	require.True(t, h.lapse(now.Add(garbagePeriod)))
	require.Equal(t, usualPercent, percent)
}

func TestCollectionsAreNoticed(t *testing.T) {
	collection := nextCollection()
	runtime.GC()
	<-collection
	require.Positive(t, goMemoryInUse())
}
