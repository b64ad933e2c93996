package transport

import (
	"context"
	"io"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
)

// The buffers that a portable connection keeps for its blocking calls. That for writes grows as needed.
const (
	readSize     = 16 << 10
	maxWriteSize = 128 << 10
)

type portable struct {
	opts     Options
	closing  context.Context
	close    context.CancelFunc
	running  sync.WaitGroup
	accepted atomic.Uint32
}

// NewPortable returns a transport that needs nothing but package net.
func NewPortable(opts Options) (Transport, error) {
	t := &portable{opts: opts}
	t.closing, t.close = context.WithCancel(context.Background())
	return t, nil
}

func (t *portable) Name() string { return "netpoll" }

func (t *portable) Serve(l net.Listener, open Opener) (func() error, error) {
	return keepAccepting(t.opts.Log, func() error {
		socket, err := l.Accept()
		if err == nil {
			t.running.Go(func() { t.serve(socket, open) })
		}
		return err
	}, l.Close), nil
}

func (t *portable) Close() error {
	t.close()
	t.running.Wait()
	return nil
}

func (t *portable) serve(socket net.Conn, open Opener) {
	peer := Peer{FD: -1, Lane: int(t.accepted.Add(1) % uint32(t.opts.Lanes))}
	if tcp, ok := socket.(*net.TCPConn); ok {
		peer.Remote, peer.Local = addrPort(tcp.RemoteAddr()), addrPort(tcp.LocalAddr())
		idle := t.opts.KeepAlive()
		// It fails only if the peer has gone, which the first read will show.
		_ = tcp.SetKeepAliveConfig(net.KeepAliveConfig{Enable: idle > 0, Idle: idle, Interval: idle / keepAliveProbes, Count: keepAliveProbes})
	}
	c := &portableConn{socket: socket, wake: make(chan struct{}, 1), hungry: make(chan struct{}, 1), writes: make(chan []byte, 1)}
	defer context.AfterFunc(t.closing, c.Abort)()

	session, refusal := open(c, peer)
	if session == nil {
		_, _ = io.WriteString(socket, refusal) // a courtesy
		c.Abort()
		return
	}
	c.session = session
	var blocking sync.WaitGroup
	blocking.Go(c.read)
	blocking.Go(c.write)
	for c.turn() {
	}
	c.Abort()
	close(c.hungry)
	close(c.writes)
	blocking.Wait()
	session.Close()
}

func addrPort(addr net.Addr) netip.AddrPort {
	tcp, _ := addr.(*net.TCPAddr)
	return netip.AddrPortFrom(tcp.AddrPort().Addr().Unmap(), tcp.AddrPort().Port())
}

// A portableConn reads, runs and writes on a goroutine each, so that a client that
// does not read still has its input taken and run, until the session's limits say otherwise.
type portableConn struct {
	socket  net.Conn
	wake    chan struct{}
	hungry  chan struct{} // a session that has work in hand gets no more, so that TCP slows its client
	aborted atomic.Bool
	hungUp  atomic.Bool

	parts   [][]byte
	sending []byte // a copy of the front of the output, which a Run may free
	writes  chan []byte
	written atomic.Bool // the writer has finished with sending

	mu      sync.Mutex
	session Session
	ended   bool // all that the peer sent has been delivered
}

func (c *portableConn) Leave() {}

func (c *portableConn) Wake() { signal(c.wake) }

func (c *portableConn) Nudge() { c.Wake() }

func signal(flag chan<- struct{}) {
	select {
	case flag <- struct{}{}:
	default:
	}
}

func (c *portableConn) Abort() {
	c.aborted.Store(true)
	_ = c.socket.Close() // it may be closed already
	c.Wake()
}

func (c *portableConn) HungUp() bool { return c.hungUp.Load() || c.aborted.Load() }

func (c *portableConn) read() {
	buf := make([]byte, readSize)
	for ended := false; !ended; {
		n, err := c.socket.Read(buf)
		c.hungUp.Store(err != nil)
		<-c.hungry
		c.mu.Lock()
		ended = !c.deliver(buf[:n]) || err != nil
		c.ended = ended
		c.mu.Unlock()
		c.Wake()
	}
}

// deliver reports whether the session took all of b. If not, it has given up.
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
	if c.written.Swap(false) {
		c.session.Sent(len(c.sending))
		c.sending = c.sending[:0]
	}
	c.session.Run()
	if len(c.sending) == 0 {
		c.startWrite()
	}
	state, ended := c.session.EndTurn(), c.ended
	c.mu.Unlock()
	switch {
	case state == Finished, state == Idle && ended:
		return false
	case state != Runnable:
		signal(c.hungry)
		<-c.wake
	}
	return true
}

func (c *portableConn) startWrite() {
	c.parts = c.session.Output(c.parts[:0], maxWriteSize)
	for _, part := range c.parts {
		c.sending = append(c.sending, part...)
	}
	if len(c.sending) > 0 {
		c.writes <- c.sending
	}
}

// write drops the output once the socket has failed, so that the input still runs to its end.
func (c *portableConn) write() {
	var err error
	for b := range c.writes {
		if err == nil {
			_, err = c.socket.Write(b)
		}
		c.written.Store(true)
		c.Wake()
	}
}
