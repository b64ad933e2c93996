package resp_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/resp"
)

func newWriter(t *testing.T) *resp.Writer {
	t.Helper()
	heap := mem.NewHeap()
	w := resp.NewWriter(buffer.NewPool(heap))
	t.Cleanup(func() {
		w.Truncate(0)
		require.NoError(t, heap.Close())
	})
	return &w
}

// drain empties a writer, and returns what it held.
func drain(w *resp.Writer) string {
	defer w.Truncate(0)
	return string(bytes.Join(w.Front(nil, w.Len()), nil))
}

// TestWriter writes each reply at every distance from the end of a chunk.
func TestWriter(t *testing.T) {
	padding := bytes.Repeat([]byte{'.'}, buffer.ChunkSize)
	long := strings.Repeat("0123456789", buffer.ChunkSize/4)
	for name, c := range map[string]struct {
		write        func(*resp.Writer)
		resp2, resp3 string // the same if the second is empty
	}{
		"ok":         {write: (*resp.Writer).OK, resp2: "+OK\r\n"},
		"status":     {write: func(w *resp.Writer) { w.Status("a\r\n+b") }, resp2: "+a  +b\r\n"},
		"error":      {write: func(w *resp.Writer) { w.Error(resp.Errorf("ERR %s", "a\nb").Error()) }, resp2: "-ERR a b\r\n"},
		"flags":      {write: func(w *resp.Writer) { w.Flag(true); w.Flag(false) }, resp2: ":1\r\n:0\r\n"},
		"bulk":       {write: func(w *resp.Writer) { w.Bulk([]byte("a\r\nb")) }, resp2: "$4\r\na\r\nb\r\n"},
		"empty bulk": {write: func(w *resp.Writer) { w.Bulk(nil); w.BulkString("") }, resp2: "$0\r\n\r\n$0\r\n\r\n"},
		"long bulk":  {write: func(w *resp.Writer) { w.BulkString(long) }, resp2: fmt.Sprintf("$%d\r\n%s\r\n", len(long), long)},
		"bulk int":   {write: func(w *resp.Writer) { w.BulkInt(math.MinInt64) }, resp2: "$20\r\n-9223372036854775808\r\n"},
		"array":      {write: func(w *resp.Writer) { w.Array(3) }, resp2: "*3\r\n"},
		"booleans":   {func(w *resp.Writer) { w.Bool(true); w.Bool(false) }, ":1\r\n:0\r\n", "#t\r\n#f\r\n"},
		"null":       {(*resp.Writer).Null, "$-1\r\n", "_\r\n"},
		"set":        {func(w *resp.Writer) { w.Set(3) }, "*3\r\n", "~3\r\n"},
		"map":        {func(w *resp.Writer) { w.Map(3) }, "*6\r\n", "%3\r\n"},
		"verbatim":   {func(w *resp.Writer) { w.Verbatim([]byte("hi")) }, "$2\r\nhi\r\n", "=6\r\ntxt:hi\r\n"},
		"integers": {
			write: func(w *resp.Writer) {
				for _, n := range []int64{math.MinInt64, -1, 0, 9, 10, 99, 100, math.MaxInt64} {
					w.Int(n)
				}
			},
			resp2: ":-9223372036854775808\r\n:-1\r\n:0\r\n:9\r\n:10\r\n:99\r\n:100\r\n:9223372036854775807\r\n",
		},
		"marks": {
			write: func(w *resp.Writer) {
				at := w.Mark()
				w.OK()
				w.ArrayAt(at, 1)
				w.BulkIntAt(at, math.MinInt64)
				w.ArrayAt(w.Mark(), 0)
			},
			resp2: "$20\r\n-9223372036854775808\r\n*1\r\n+OK\r\n*0\r\n",
		},
		"mark chunks ago": {
			write: func(w *resp.Writer) {
				at := w.Mark()
				w.Status(long)
				w.ArrayAt(at, 1)
				w.BulkIntAt(at, 7)
			},
			resp2: "$1\r\n7\r\n*1\r\n+" + long + "\r\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWriter(t)
			for protocol, want := range map[resp.Protocol]string{resp.RESP2: c.resp2, resp.RESP3: cmp.Or(c.resp3, c.resp2)} {
				w.Protocol = protocol
				c.write(w)
				require.Equal(t, want, drain(w), "RESP%d", protocol)
				for room := range 64 {
					w.Append(padding[room:])
					c.write(w)
					w.Discard(len(padding) - room)
					require.Equal(t, want, drain(w), "RESP%d with room for %d", protocol, room)
				}
			}
		})
	}
}

type meterFunc func(size int) bool

func (f meterFunc) Admit(size int) bool { return f(size) }
func (meterFunc) Spend(int)             {}

func TestMeterHearsOfAllButTheFirstChunk(t *testing.T) {
	w, heard := newWriter(t), 0
	w.Meter = meterFunc(func(size int) bool { heard += size; return true })
	for w.Len() < buffer.ChunkSize/2 {
		w.OK()
	}
	require.Zero(t, heard)

	for w.Len() < 4*buffer.ChunkSize {
		w.OK()
	}
	require.GreaterOrEqual(t, heard, w.Len()-buffer.ChunkSize)

	heard = 0
	w.Bulk(make([]byte, 1<<20))
	require.GreaterOrEqual(t, heard, 1<<20)
}

func TestRefusedOutputTakesNoMemory(t *testing.T) {
	w := newWriter(t)
	w.Meter = meterFunc(func(int) bool { return false })
	w.Append(make([]byte, buffer.ChunkSize-1))
	at := w.Mark()
	w.Bulk(make([]byte, 1<<20))
	w.ArrayAt(at, 1) // the mark is now past the end
	for range buffer.ChunkSize {
		w.Int(1000)
	}
	require.LessOrEqual(t, w.Len(), buffer.ChunkSize)
}
