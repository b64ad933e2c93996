package transport

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
)

// readSize is the buffer that each portable connection keeps for its blocking read.
const readSize = 16 << 10

type portable struct {
	opts      Options
	closing   context.Context
	close     context.CancelFunc
	listeners []net.Listener
	running   sync.WaitGroup
	accepted  atomic.Uint32
}

// NewPortable returns a transport that needs nothing but package net.
func NewPortable(opts Options) (Transport, error) {
	t := &portable{opts: opts}
	t.closing, t.close = context.WithCancel(context.Background())
	return t, nil
}

func (t *portable) Name() string { return "netpoll" }

func (t *portable) Serve(l net.Listener) error {
	t.listeners = append(t.listeners, l)
	t.running.Go(func() {
		acceptUntilClosed(t.opts.Log, t.closing.Done(), func() error {
			socket, err := l.Accept()
			if err == nil {
				t.running.Go(func() { t.serve(socket) })
			}
			return err
		})
	})
	return nil
}

func (t *portable) Close() error {
	t.close()
	var errs []error
	for _, l := range t.listeners {
		errs = append(errs, l.Close())
	}
	t.running.Wait()
	return errors.Join(errs...)
}

func (t *portable) serve(socket net.Conn) {
	peer := Peer{FD: -1, Lane: int(t.accepted.Add(1) % uint32(t.opts.Lanes))}
	if tcp, ok := socket.(*net.TCPConn); ok {
		peer.Remote, peer.Local = addrPort(tcp.RemoteAddr()), addrPort(tcp.LocalAddr())
		idle := t.opts.KeepAlive()
		// It fails only if the peer has gone, which the first read will show.
		_ = tcp.SetKeepAliveConfig(net.KeepAliveConfig{Enable: idle > 0, Idle: idle, Interval: idle / keepAliveProbes, Count: keepAliveProbes})
	}
	c := &portableConn{socket: socket, wake: make(chan struct{}, 1)}
	defer context.AfterFunc(t.closing, c.Abort)()

	session, refusal := t.opts.Open(c, peer)
	if session == nil {
		_, _ = io.WriteString(socket, refusal) // a courtesy
		c.Abort()
		return
	}
	c.session = session
	var reader sync.WaitGroup
	reader.Go(c.read)
	for c.turn() {
	}
	c.Abort()
	reader.Wait()
	session.Close()
}

func addrPort(addr net.Addr) netip.AddrPort {
	tcp, _ := addr.(*net.TCPAddr)
	return netip.AddrPortFrom(tcp.AddrPort().Addr().Unmap(), tcp.AddrPort().Port())
}

// A portableConn reads on one goroutine, and runs and writes on another, so
// that it goes on reading from a client that writes all before it reads any.
type portableConn struct {
	socket  net.Conn
	wake    chan struct{}
	aborted atomic.Bool
	parts   [][]byte
	broken  bool // a write failed, so output is dropped

	mu      sync.Mutex
	session Session
	ended   bool // the peer will send no more
}

func (c *portableConn) Leave() {}

func (c *portableConn) Wake() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

func (c *portableConn) Abort() {
	c.aborted.Store(true)
	_ = c.socket.Close() // it may be closed already
	c.Wake()
}

func (c *portableConn) read() {
	buf := make([]byte, readSize)
	for ended := false; !ended; {
		n, err := c.socket.Read(buf)
		c.mu.Lock()
		ended = !c.deliver(buf[:n]) || err != nil
		c.ended = ended
		c.mu.Unlock()
		c.Wake()
	}
}

// deliver reports whether the session took all of b. If not, it has given up, and its writer may be stuck.
func (c *portableConn) deliver(b []byte) bool {
	for len(b) > 0 {
		n := copy(c.session.ReadSpace(), b)
		c.session.Received(n)
		if n == 0 {
			c.Abort()
			return false
		}
		b = b[n:]
	}
	return true
}

// turn reports whether the connection should stay open.
func (c *portableConn) turn() bool {
	if c.aborted.Load() {
		return false
	}
	c.mu.Lock()
	c.session.Run()
	c.parts = c.session.Output(c.parts[:0], sendLimit)
	c.mu.Unlock()

	size := 0
	for _, part := range c.parts {
		size += len(part)
	}
	if buffers := net.Buffers(c.parts); size > 0 && !c.broken {
		_, err := buffers.WriteTo(c.socket)
		c.broken = err != nil
	}

	c.mu.Lock()
	c.session.Sent(size)
	state, ended := c.session.EndTurn(), c.ended
	c.mu.Unlock()
	switch {
	case state == Finished, state == Idle && ended:
		return false
	case state == Idle, state == Sending && size == 0:
		<-c.wake
	}
	return true
}
