package transport

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// epoll accepts connections and deals them out to its loops in turn.
type epoll struct {
	opts     Options
	loops    []*loop
	accepted atomic.Uint32
}

// New returns the fastest transport that the system has: an event loop for each lane.
func New(opts Options) (Transport, error) {
	t := &epoll{opts: opts}
	for range opts.Lanes {
		l, err := startLoop(opts)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("starting an event loop: %w", err), t.Close())
		}
		t.loops = append(t.loops, l)
	}
	return t, nil
}

func (t *epoll) Name() string { return "epoll" }

// Serve accepts through the listener's descriptor: a net.Conn would join Go's own poller, only to leave it again.
func (t *epoll) Serve(l net.Listener, open Opener) (func() error, error) {
	file, err := l.(interface{ File() (*os.File, error) }).File()
	if err != nil {
		return nil, errors.Join(err, l.Close())
	}
	closeBoth := func() error { return errors.Join(l.Close(), file.Close()) }
	raw, err := file.SyscallConn()
	if err != nil {
		return nil, errors.Join(err, closeBoth())
	}
	var listenErr error
	err = raw.Control(func(fd uintptr) { listenErr = unix.Listen(int(fd), t.opts.Backlog) })
	if err = errors.Join(err, listenErr); err != nil {
		return nil, errors.Join(err, closeBoth())
	}
	return keepAccepting(t.opts.Log, func() error {
		var acceptErr error
		err := raw.Read(func(fd uintptr) bool {
			acceptErr = t.accept(int(fd), open)
			return !errors.Is(acceptErr, unix.EAGAIN)
		})
		return errors.Join(err, acceptErr)
	}, closeBoth), nil
}

func (t *epoll) accept(listener int, open Opener) error {
	fd, remote, err := unix.Accept4(listener, unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC)
	if errors.Is(err, unix.ECONNABORTED) || errors.Is(err, unix.EINTR) {
		return nil
	} else if err != nil {
		return err
	}
	peer := Peer{Remote: sockaddrPort(remote), FD: fd, Lane: int(t.accepted.Add(1) % uint32(len(t.loops)))}
	if peer.Remote.IsValid() {
		local, err := unix.Getsockname(fd)
		if err = errors.Join(err, tuneTCP(fd, t.opts.KeepAlive())); err != nil {
			return errors.Join(err, unix.Close(fd))
		}
		peer.Local = sockaddrPort(local)
	}
	l := t.loops[peer.Lane]
	if !l.post(message{&conn{loop: l, fd: fd, peer: peer, opener: open}, adopt}) {
		return unix.Close(fd)
	}
	return nil
}

func sockaddrPort(addr unix.Sockaddr) netip.AddrPort {
	switch addr := addr.(type) {
	case *unix.SockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4(addr.Addr), uint16(addr.Port))
	case *unix.SockaddrInet6:
		return netip.AddrPortFrom(netip.AddrFrom16(addr.Addr).Unmap(), uint16(addr.Port))
	}
	return netip.AddrPort{}
}

func tuneTCP(fd int, keepAlive time.Duration) error {
	err := unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1)
	if keepAlive == 0 {
		return err
	}
	const maxKeepIdle = 32767 // the kernel refuses more
	idle := min(int(keepAlive.Seconds()), maxKeepIdle)
	return errors.Join(err,
		unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_KEEPALIVE, 1),
		unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_KEEPIDLE, idle),
		unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_KEEPINTVL, max(1, idle/keepAliveProbes)),
		unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_KEEPCNT, keepAliveProbes))
}

func (t *epoll) Close() error {
	var errs []error
	for _, l := range t.loops {
		l.post(message{what: stop})
	}
	for _, l := range t.loops {
		errs = append(errs, <-l.stopped)
	}
	return errors.Join(errs...)
}
