package main

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestHeadroomLastsWhileCollectionsAreFrequent(t *testing.T) {
	var h headroom
	now := time.Now()
	collect := func(times int, gap time.Duration) {
		for range times {
			now = now.Add(gap)
			h.collected(now)
		}
	}
	collect(10, 2*frequentGap)
	require.False(t, h.lapse(now.Add(garbagePeriod)), "rare collections get none")

	collect(frequentAfter, frequentGap/2)
	require.False(t, h.lapse(now.Add(garbagePeriod/2)))
	require.True(t, h.lapse(now.Add(garbagePeriod)))
	require.True(t, h.block == nil)
}

func TestCollectionsAreNoticed(t *testing.T) {
	collection := nextCollection()
	runtime.GC()
	_, open := <-collection
	require.False(t, open)
}
