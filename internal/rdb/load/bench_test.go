package load_test

import (
	"bufio"
	"flag"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/rdb/load"
)

var benchFile = flag.String("file", "testdata/redis-8.8.rdb", "the snapshot for BenchmarkLoad")

func BenchmarkLoad(b *testing.B) {
	var keys int64
	for b.Loop() {
		f, err := os.Open(*benchFile)
		require.NoError(b, err)
		s := newStore()
		summary, err := load.Load(b.Context(), bufio.NewReaderSize(f, load.BufferSize), s.ks, load.Options{})
		require.NoError(b, err)
		keys += summary.Keys
		require.NoError(b, f.Close())
		s.close(b)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(keys), "ns/key")
}
