package transport

import (
	"sync/atomic"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	readEvents   = unix.EPOLLIN | unix.EPOLLRDHUP
	hangUpEvents = unix.EPOLLRDHUP | unix.EPOLLHUP | unix.EPOLLERR
)

// A conn is a socket on an event loop. Only the loop changes it, except for aborted.
type conn struct {
	loop    *loop
	fd      int
	peer    Peer
	opener  Opener
	session Session
	state   State
	aborted atomic.Bool

	scheduled bool // it is in a round, away, or closed
	away      bool // its Run has left the loop, which must not touch the session
	woken     bool // a turn was asked for since its last Run began

	readable bool // there may be more to read; no event will say so again
	hungUp   bool // the end of the input is on its way
	ended    bool // the end of the input has been read

	full        bool // the socket will take no more until an event says so
	watchesRoom bool
	broken      bool // a write failed, so output is dropped
}

func (c *conn) Leave() {
	if !c.away {
		c.away = true
		go c.loop.run()
	}
}

func (c *conn) Wake() { c.loop.post(message{c, wake}) }

func (c *conn) Nudge() { c.loop.post(message{c, nudge}) }

func (c *conn) Abort() {
	c.aborted.Store(true)
	c.Wake()
}

func (c *conn) HungUp() bool {
	fds := [1]unix.PollFd{{Fd: int32(c.fd), Events: unix.POLLRDHUP}}
	n, _ := unix.Poll(fds[:], 0) // if it fails, nothing is known
	return n > 0 || c.aborted.Load()
}

func (c *conn) open() {
	l := c.loop
	if err := l.watch(unix.EPOLL_CTL_ADD, c.fd, readEvents); err != nil {
		l.opts.Log.Warn("Cannot watch a connection", "error", err)
		c.closeSocket()
		return
	}
	session, refusal := c.opener(c, c.peer)
	if session == nil {
		c.send([][]byte{[]byte(refusal)})
		c.closeSocket()
		return
	}
	c.session = session
	l.conns[int32(c.fd)] = c
}

func (c *conn) close() {
	delete(c.loop.conns, int32(c.fd))
	c.session.Close()
	c.closeSocket()
}

func (c *conn) closeSocket() {
	// A child process between fork and exec shares the socket, and would keep it in the epoll set.
	_ = unix.EpollCtl(c.loop.epollFD, unix.EPOLL_CTL_DEL, c.fd, nil)
	_ = unix.Close(c.fd) // the descriptor is gone whatever it returns
}

func (c *conn) joinRound(round *[]*conn) {
	if !c.scheduled {
		c.scheduled = true
		*round = append(*round, c)
	}
	c.woken = true
}

func (c *conn) note(events uint32) {
	c.readable = !c.ended && (c.readable || events&(readEvents|hangUpEvents) != 0)
	c.hungUp = c.hungUp || events&hangUpEvents != 0
	c.full = c.full && events&(unix.EPOLLOUT|unix.EPOLLHUP|unix.EPOLLERR) == 0
	c.loop.schedule(c)
}

// read starts a turn. A session that has work in hand gets no more, so that TCP slows its client.
func (c *conn) read() int {
	if !c.readable || c.state == Runnable {
		return 0
	}
	space := c.session.ReadSpace()
	n, errno := 0, unix.Errno(0)
	if len(space) > 0 {
		n, errno = socketCall(unix.SYS_RECVFROM, c.fd, space, 0)
	}
	switch {
	case errno == unix.EAGAIN:
		c.readable = false
	case n == 0:
		c.readable, c.ended = false, true
	default:
		// A short read has drained the socket, which saves the call that would say so.
		c.readable = n == len(space) || c.hungUp
	}
	c.session.Received(n)
	return n
}

// run reports whether this goroutine is still the loop.
func (c *conn) run() bool {
	l, unsent := c.loop, 0
	c.woken = false
	if !c.aborted.Load() {
		unsent = c.session.Run()
	}
	if c.away {
		l.post(message{c, rejoin})
		return false
	}
	l.ran, l.unsent = append(l.ran, c), l.unsent+unsent
	return true
}

func (c *conn) endTurn() {
	if c.aborted.Load() {
		c.close()
		return
	}
	moreToSend := c.write()
	c.state = c.session.EndTurn()
	if c.state == Finished || c.state == Idle && c.ended {
		c.close()
		return
	}
	c.scheduled = false
	if c.woken || c.state == Runnable || c.readable || moreToSend {
		c.loop.schedule(c)
	}
}

// write reports whether it stopped only to give others their turn.
func (c *conn) write() bool {
	if c.full {
		return false
	}
	l := c.loop
	l.parts = c.session.Output(l.parts[:0], sendLimit)
	if len(l.parts) == 0 {
		return false
	}
	size := 0
	for _, part := range l.parts {
		size += len(part)
	}
	sent := size
	if !c.broken {
		sent = c.send(l.parts)
	}
	c.session.Sent(sent)
	if c.full = sent < size && !c.broken; c.full != c.watchesRoom {
		c.watchRoom()
	}
	return !c.full && (sent == sendLimit || sent < size)
}

// watchRoom asks for EPOLLOUT only while it is needed: a Unix socket would raise it after every read by the peer.
func (c *conn) watchRoom() {
	events := uint32(readEvents)
	if c.watchesRoom = c.full; c.full {
		events |= unix.EPOLLOUT
	}
	if err := c.loop.watch(unix.EPOLL_CTL_MOD, c.fd, events); err != nil {
		c.loop.opts.Log.Warn("Cannot watch a connection", "error", err)
		c.Abort()
	}
}

// send returns how much of the parts the socket took.
func (c *conn) send(parts [][]byte) int {
	var n int
	var errno unix.Errno
	if len(parts) == 1 {
		n, errno = socketCall(unix.SYS_SENDTO, c.fd, parts[0], unix.MSG_NOSIGNAL)
	} else {
		n, errno = c.sendVector(parts)
	}
	c.broken = errno != 0 && errno != unix.EAGAIN
	return n
}

func (c *conn) sendVector(parts [][]byte) (int, unix.Errno) {
	l := c.loop
	l.iovecs = l.iovecs[:0]
	for _, part := range parts {
		l.iovecs = append(l.iovecs, unix.Iovec{Base: &part[0], Len: uint64(len(part))})
	}
	header := unix.Msghdr{Iov: &l.iovecs[0]}
	header.SetIovlen(len(l.iovecs))
	n, _, errno := syscall.RawSyscall(unix.SYS_SENDMSG, uintptr(c.fd), uintptr(unsafe.Pointer(&header)), unix.MSG_NOSIGNAL)
	return max(0, int(n)), errno
}

// socketCall is recvfrom or sendto, which skip the file layer that read and write go through.
// The socket never blocks, so the call is never interrupted, and Go's scheduler need not hear of it.
func socketCall(call uintptr, fd int, b []byte, flags uintptr) (int, unix.Errno) {
	n, _, errno := syscall.RawSyscall6(call, uintptr(fd), uintptr(unsafe.Pointer(&b[0])), uintptr(len(b)), flags, 0, 0)
	return max(0, int(n)), errno
}
