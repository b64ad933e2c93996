package push_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/push"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// An owner never collects by itself, like a session that is in a long command.
type owner struct{ calls int }

func (o *owner) Nudge()           { o.calls++ }
func (o *owner) Wake()            { o.calls++ }
func (*owner) OutputLimit() int64 { return 1 << 20 }

func newHeap(t *testing.T) *mem.Heap {
	t.Helper()
	heap := mem.NewHeap()
	t.Cleanup(func() { require.NoError(t, heap.Close()) })
	return heap
}

func post(in *push.Inbox, press *push.Press, text string) bool {
	body := press.NewBody(len(text) + resp.BulkOverhead)
	defer body.Release()
	body.Bytes = resp.AppendBulk(body.Bytes, text)
	return in.Post(push.Message{Head: push.NewHead(1), Body: body}, 0)
}

func TestProtocolIsChosenOnCollection(t *testing.T) {
	heap := newHeap(t)
	pool, press := buffer.NewPool(heap), push.NewPress(heap)
	defer pool.Drain()
	for protocol, want := range map[resp.Protocol]string{
		resp.RESP2: "*1\r\n$1\r\na\r\n*1\r\n$-1\r\n",
		resp.RESP3: ">1\r\n$1\r\na\r\n>0\r\n>1\r\n_\r\n",
	} {
		in, o := new(push.Inbox), new(owner)
		in.Open(o)
		post(in, press, "a")
		in.Post(push.Message{Head: &push.Head{RESP3: ">0\r\n"}}, 7)
		in.Post(push.Message{Head: push.NewHead(1).WithNull()}, 3)
		require.Equal(t, 1, o.calls)

		out, mail := resp.NewWriter(pool), in.Take()
		out.Protocol = protocol
		in.Deliver(mail, &out)
		require.Equal(t, want, string(bytes.Join(out.Front(nil, out.Len()), nil)))
		require.EqualValues(t, 7, mail.Needs)
		require.False(t, in.HasMail())
		out.Truncate(0)
	}
}

func TestInboxThatIsNotCollectedStopsAtTheLimit(t *testing.T) {
	heap := newHeap(t)
	in, press, text := new(push.Inbox), push.NewPress(heap), strings.Repeat("x", 100<<10)
	in.Open(new(owner))
	taken := 0
	for range 20 {
		if post(in, press, text) {
			taken++
		}
	}
	require.Equal(t, 11, taken)
	require.Greater(t, heap.Used(), int64(1<<20))

	in.Clear()
	require.Zero(t, heap.Used())
	require.True(t, in.HasMail(), "the owner has yet to learn that messages were lost")
	require.EqualValues(t, 1<<20, in.Take().BrokenLimit)
	in.Close()
	require.False(t, post(in, press, text))
	require.Zero(t, heap.Used())
}
