package transport

import (
	"bytes"
	"net"
	"sync"
	"time"
)

// A wire is the socket as package tls sees it: the bytes that a turn has read, and those that it will send.
type wire struct {
	net.Conn // nil: package tls asks for no address, and closes nothing
	buffers  *wireBuffers

	// await waits for input, and reports whether any will come. It is nil if reads must not wait.
	await    func(struct{}) bool
	in       []byte
	borrowed *[tlsTurn]byte // holds in, from space until dropInput or keep
	out      *bytes.Buffer  // nil if it would be empty
}

type wireBuffers struct{ in, out sync.Pool }

// errStarved is a temporary [net.Error], after which package tls keeps the part of a record that it has.
const errStarved = starvedError("no input for now")

type starvedError string

func (e starvedError) Error() string { return string(e) }
func (starvedError) Timeout() bool   { return true }
func (starvedError) Temporary() bool { return true }

// space returns where the next input goes.
func (w *wire) space() []byte {
	if w.borrowed, _ = w.buffers.in.Get().(*[tlsTurn]byte); w.borrowed == nil {
		w.borrowed = new([tlsTurn]byte)
	}
	return w.borrowed[:]
}

// commit takes the first n bytes of the last space.
func (w *wire) commit(n int) {
	if len(w.in) == 0 {
		w.in = w.borrowed[:n]
	} else {
		w.in = append(w.in, w.borrowed[:n]...)
	}
}

// keep makes the input last beyond this turn.
func (w *wire) keep() {
	kept := bytes.Clone(w.in)
	w.dropInput()
	w.in = kept
}

func (w *wire) dropInput() {
	if w.borrowed != nil {
		w.buffers.in.Put(w.borrowed)
	}
	w.in, w.borrowed = nil, nil
}

func (w *wire) Read(b []byte) (int, error) {
	for len(w.in) == 0 {
		if w.await == nil {
			return 0, errStarved
		}
		if !w.await(struct{}{}) {
			return 0, net.ErrClosed
		}
	}
	n := copy(b, w.in)
	w.in = w.in[n:]
	return n, nil
}

// Write takes everything, since package tls cannot repeat a write.
func (w *wire) Write(b []byte) (int, error) {
	if w.out == nil {
		if w.out, _ = w.buffers.out.Get().(*bytes.Buffer); w.out == nil {
			w.out = new(bytes.Buffer)
		}
	}
	return w.out.Write(b)
}

func (w *wire) SetWriteDeadline(time.Time) error { return nil }

func (w *wire) unsent() []byte {
	if w.out == nil {
		return nil
	}
	return w.out.Bytes()
}

// discard drops the first n unsent bytes.
func (w *wire) discard(n int) {
	if w.out.Next(n); w.out.Len() == 0 {
		w.out.Reset()
		w.buffers.out.Put(w.out)
		w.out = nil
	}
}
