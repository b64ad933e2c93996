package resp_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/resp"
)

func TestAMemoIsComposedOnceForEachProtocol(t *testing.T) {
	heap := mem.NewHeap()
	t.Cleanup(func() { require.NoError(t, heap.Close()) })
	var memos resp.Memos[string]
	composed := 0
	reply := func(protocol resp.Protocol) string {
		out := resp.NewWriter(buffer.NewPool(heap))
		defer out.Pool().Drain()
		defer out.Truncate(0)
		out.Protocol = protocol
		memos.Write(&out, "empty", func(w *resp.Writer) {
			composed++
			w.Map(0)
		})
		return string(bytes.Join(out.Front(nil, out.Len()), nil))
	}
	for range 2 {
		require.Equal(t, "*0\r\n", reply(resp.RESP2))
		require.Equal(t, "%0\r\n", reply(resp.RESP3))
	}
	require.Equal(t, 2, composed)
}
