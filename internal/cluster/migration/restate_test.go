package migration

import (
	"bufio"
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/keyspace"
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
		ks := keyspace.New(keyspace.Options{Heap: heap, Clock: clock.NewManual(time.Time{}), Databases: 1, BySlot: true})
		_ = restate(bufio.NewReader(bytes.NewReader(file)), ks, shapeChecker{t})
		ks.Close()
		require.Zero(t, heap.Used())
		require.NoError(t, heap.Close())
	})
}

type shapeChecker struct{ t *testing.T }

func (c shapeChecker) Apply(batch []aof.Command) error {
	for _, command := range batch {
		require.GreaterOrEqual(c.t, len(command.Args), 3)
	}
	return nil
}

func (c shapeChecker) FillSlot(keys []keyspace.Key, fillings []keyspace.Filling) error {
	require.Len(c.t, fillings, len(keys))
	for _, k := range keys {
		require.Equal(c.t, keys[0].Slot(), k.Slot())
	}
	return nil
}
