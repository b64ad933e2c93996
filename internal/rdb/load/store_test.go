package load_test

import (
	"bufio"
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/command/all"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/rdb/load"
)

// start is when a store's clock starts, in Unix milliseconds.
const start = 1_800_000_000_000

// A store is a keyspace with the default settings.
type store struct {
	heap  *mem.Heap
	clock *clock.Manual
	ks    *keyspace.Keyspace
}

var types = all.Commands().Types()

func newStore() store {
	s := store{heap: mem.NewHeap(), clock: clock.NewManual(time.UnixMilli(start))}
	s.ks = keyspace.New(keyspace.Options{Heap: s.heap, Clock: s.clock, Databases: 16, Types: types})
	s.ks.SetLimits(config.Default().Values)
	return s
}

func openStore(t *testing.T) store {
	t.Helper()
	s := newStore()
	t.Cleanup(func() { s.close(t) })
	return s
}

func (s store) close(tb testing.TB) {
	tb.Helper()
	s.ks.Close()
	require.NoError(tb, s.heap.Close())
}

func (s store) load(file []byte, opts load.Options) (load.Summary, error) {
	return load.Load(context.Background(), bufio.NewReader(bytes.NewReader(file)), s.ks, opts)
}

// Leave makes the store a host of transactions.
func (store) Leave() {}

// inspect looks at a key of database 0 that must exist.
func (s store) inspect(t *testing.T, name string, look func(keyspace.Object)) {
	t.Helper()
	tx := s.ks.NewTx(buffer.NewPool(s.heap))
	defer tx.Drain()
	tx.Host, tx.Keys = s, []keyspace.Key{s.ks.Key([]byte(name))}
	tx.Begin()
	defer tx.End()
	object, found := tx.Inspect(tx.Keys[0])
	require.True(t, found, name)
	look(object)
}

func readFile(tb testing.TB, path ...string) []byte {
	tb.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	require.NoError(tb, err)
	return data
}

// fileOf returns a file of the latest version.
func fileOf(records ...[]byte) []byte {
	file := append(rdb.AppendHeader(nil, rdb.Version14), slices.Concat(records...)...)
	return rdb.AppendEnd(file, rdb.Checksum(0).Update(file))
}

// key returns the record of a key.
func key(t rdb.Type, name string, value ...any) []byte {
	return slices.Concat([]byte{byte(t)}, encode(name), encode(value...))
}

// encode writes an int as a length, a string as one, a float in binary, and bytes as they are.
func encode(parts ...any) (b []byte) {
	for _, part := range parts {
		switch part := part.(type) {
		case int:
			b = rdb.AppendLength(b, uint64(part))
		case string:
			b = rdb.AppendString(b, []byte(part))
		case float64:
			b = rdb.AppendDouble(b, part)
		case []byte:
			b = append(b, part...)
		}
	}
	return b
}

func listpack(elements ...string) string {
	var l rdb.Listpack
	for _, e := range elements {
		l.Add([]byte(e))
	}
	return string(l.Bytes())
}
