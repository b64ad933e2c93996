package migration

import (
	"bufio"
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/persist/aof"
	"github.com/sorrel-db/sorrel/internal/rdb"
)

// FuzzRestate checks that whatever a stream holds, it ends without a panic or a leak.
func FuzzRestate(f *testing.F) {
	for _, t := range []rdb.Type{rdb.TypeString, rdb.TypeSet, rdb.TypeHashTTL, rdb.TypeStream5, rdb.TypeModule} {
		file := append(rdb.AppendHeader(nil, rdb.Version14), byte(t))
		f.Add(rdb.AppendRawString(rdb.AppendRawString(file, []byte("key")), make([]byte, 2*pieceSize)))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		heap := mem.NewHeap()
		_ = restate(bufio.NewReader(bytes.NewReader(file)), heap, func(batch []aof.Command) error {
			for _, c := range batch {
				require.GreaterOrEqual(t, len(c.Args), 3)
			}
			return nil
		})
		require.Zero(t, heap.Used())
		require.NoError(t, heap.Close())
	})
}
