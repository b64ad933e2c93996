package observecmd_test

import (
	"testing"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sorrel-db/sorrel/internal/stats"
)

func TestHistogramsAgreeWithTheLibrarys(t *testing.T) {
	const lanes = 3
	s := stats.New(lanes, 1)
	s.TrackLatency(true)
	var got stats.Histogram
	rapid.Check(t, func(t *rapid.T) {
		s.Reset()
		want := hdrhistogram.New(1, int64(time.Hour), 1)
		for i, took := range rapid.SliceOfN(rapid.Int64Range(0, int64(2*time.Hour)), 1, 50).Draw(t, "times") {
			s.Lane(i%lanes).Record(0, stats.Run{Took: time.Duration(took)})
			require.NoError(t, want.RecordValue(min(took, int64(time.Hour))))
		}
		s.Latencies(0, &got)
		require.Equal(t, want.TotalCount(), got.Total())
		require.Equal(t, want.TotalCount(), s.Command(0).Calls)

		wantBuckets, gotBuckets := map[int64]int64{}, map[int64]int64{}
		for _, bar := range want.Distribution() {
			if bar.Count > 0 {
				wantBuckets[bar.From] = bar.Count
			}
		}
		for from, n := range got.Buckets() {
			gotBuckets[int64(from)] = n
		}
		require.Equal(t, wantBuckets, gotBuckets)
		for _, share := range []float64{0, 50, 99, 99.9, 100} {
			require.EqualValues(t, max(want.ValueAtPercentile(share), want.Min()), got.Percentile(share), share)
		}
	})
}
