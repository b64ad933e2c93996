// Package push carries messages that answer no request to the clients that are to get them.
//
// Only a client's session may write its output, so a sender posts to the client's
// [Inbox], and the session collects between commands. A message can therefore
// neither split a reply nor overtake that of a command which has begun.
//
// A message is a [Head], of which there is one for each protocol, and a [Body] that
// all receivers share. The protocol is chosen on collection, since it may change
// until then. A post costs a lock that only this receiver's senders take, and 16 bytes.
// A short body waits on the Go heap for the receivers' next turn, when it is copied
// into their output. A long one is in the server's heap, and is sent from there.
package push

import (
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// minShared is the size from which a body is lent to its receivers instead of copied. It is at least [mem.MinLoan].
const minShared = 64 << 10

// A Message is a head and what follows it.
type Message struct {
	Head *Head
	Body *Body // may be nil
}

// A Head is the encoded start of a message. If it is empty in a protocol, its speakers get nothing. It never changes.
type Head struct{ RESP2, RESP3 string }

// NewHead returns the head of a push of n elements, the first of which are some strings.
func NewHead(n int, first ...string) *Head {
	encoded := append(strconv.AppendInt(append(make([]byte, 0, 256), '*'), int64(n), 10), "\r\n"...)
	for _, text := range first {
		encoded = resp.AppendBulk(encoded, text)
	}
	size := len(encoded)
	both := string(append(append(encoded, '>'), encoded[1:]...))
	return &Head{RESP2: both[:size], RESP3: both[size:]}
}

// WithNull returns a longer head, which ends in a null.
func (h *Head) WithNull() *Head { return &Head{RESP2: h.RESP2 + "$-1\r\n", RESP3: h.RESP3 + "_\r\n"} }

func (m Message) size() int {
	if m.Body == nil {
		return len(m.Head.RESP3)
	}
	return len(m.Head.RESP3) + len(m.Body.Bytes)
}

// Write adds the message to a client's output, without asking its meter.
func (m Message) Write(out *resp.Writer) {
	head := m.Head.RESP2
	if out.Protocol == resp.RESP3 {
		head = m.Head.RESP3
	}
	if head == "" {
		return
	}
	if space := out.Space(); len(head) <= len(space) {
		out.Commit(copy(space, head))
	} else {
		out.Append([]byte(head))
	}
	switch b := m.Body; {
	case b == nil:
	case b.block != 0:
		out.AppendChunk(buffer.Borrow(b.press.heap, b.block, len(b.Bytes)))
	default:
		out.Append(b.Bytes)
	}
}

// A Body is the encoded end of a message. Its maker fills it, posts it to any number of inboxes, and releases it.
type Body struct {
	Bytes []byte

	press   *Press
	holders atomic.Int32
	block   mem.Ref // where Bytes is, if it is long
}

// A Press makes bodies, and reuses them. It is safe for concurrent use.
type Press struct {
	heap  *mem.Heap
	spare sync.Pool

	mu     sync.Mutex
	blocks *mem.Cache // long blocks pass through it, and none stays
}

// NewPress returns a press that keeps long bodies in a heap.
func NewPress(heap *mem.Heap) *Press {
	p := &Press{heap: heap, blocks: heap.NewCache()}
	p.spare.New = func() any { return &Body{press: p} }
	return p
}

// NewBody returns an empty body, to whose Bytes up to size may be appended.
func (p *Press) NewBody(size int) *Body {
	b, _ := p.spare.Get().(*Body)
	b.holders.Store(1)
	if size >= minShared {
		size = mem.BlockSize(size)
		b.block = p.heap.AllocPages(size)
		b.Bytes = p.heap.Bytes(b.block, size)[:0:size]
	}
	return b
}

func (b *Body) hold() {
	if b != nil {
		b.holders.Add(1)
	}
}

// Release ends the caller's use of a body, which may be nil.
func (b *Body) Release() {
	if b != nil && b.holders.Add(-1) == 0 {
		b.press.recycle(b)
	}
}

func (p *Press) recycle(b *Body) {
	if b.block != 0 {
		p.mu.Lock()
		p.blocks.FreeLendable(b.block, cap(b.Bytes))
		p.mu.Unlock()
		b.Bytes, b.block = nil, 0
	}
	b.Bytes = b.Bytes[:0]
	p.spare.Put(b)
}
