package main

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestHeadroomLastsWhileCollectionsAreFrequent(t *testing.T) {
	var h headroom
	now, inUse := time.Now(), int64(0)
	collect := func(times int, gap time.Duration, growth int64) {
		for range times {
			now, inUse = now.Add(gap), inUse+growth
			h.collected(now, inUse)
		}
	}
	collect(10, 2*frequentGap, 0)
	require.False(t, h.lapse(now.Add(garbagePeriod)), "rare collections get none")
	collect(10, frequentGap/2, 2*notableGrowth)
	require.False(t, h.lapse(now.Add(garbagePeriod)), "nor does a growing heap")

	collect(frequentAfter, frequentGap/2, 0)
	require.False(t, h.lapse(now.Add(garbagePeriod/2)))
	require.True(t, h.lapse(now.Add(garbagePeriod)))
	require.True(t, h.block == nil)
}

func TestCollectionsAreNoticed(t *testing.T) {
	collection := nextCollection()
	runtime.GC()
	<-collection
	require.Positive(t, goHeapInUse())
}
