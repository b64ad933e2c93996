//go:build linux

package load

import (
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"
)

// transferSize bounds one system call, so that what it copies fits in the cache
// and it does not keep other threads off the core.
const transferSize = 256 << 10

// Generator holds a workload's connections. Each has one batch in flight at a
// time. After an error, it can only be closed.
type Generator struct {
	batch  *batch
	epoll  int
	conns  []conn
	events []unix.EpollEvent
	input  []byte

	audience listeners
}

type conn struct {
	fd      int
	index   int32
	share   share
	stamps  []stamp
	size    extent // of the batch in flight
	sentAt  time.Duration
	sent    int
	blocked bool // waiting for room to send
	replies checker
}

// plan draws the keys of a connection's next batch and returns its number of
// passes, or zero to finish.
type plan func(c *conn, now time.Duration) (passes int)

// Dial opens the workload's connections to a "tcp" or "unix" address.
func Dial(network, addr string, w Workload) (*Generator, error) {
	b, err := compile(w)
	if err != nil {
		return nil, err
	}
	epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("epoll_create: %w", err)
	}
	g := &Generator{batch: b, epoll: epoll, events: make([]unix.EpollEvent, w.Conns+w.Audience.Size), input: make([]byte, transferSize)}
	g.audience = newListeners(w.Audience)
	for i := range w.Conns {
		fd, err := dial(network, addr, w.greeting())
		if err == nil {
			stamps := make([]stamp, b.extent(b.passes).keys)
			g.conns = append(g.conns, conn{fd: fd, index: int32(i), share: newShare(w, i), stamps: stamps})
			err = g.watch(unix.EPOLL_CTL_ADD, &g.conns[i])
		}
		if err != nil {
			g.Close()
			return nil, err
		}
	}
	if err := g.subscribe(network, addr, w.Audience); err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

// Close drops the connections.
func (g *Generator) Close() {
	for i := range g.conns {
		_ = unix.Close(g.conns[i].fd) // no reply is awaited
	}
	for _, fd := range g.audience.fds {
		_ = unix.Close(fd)
	}
	_ = unix.Close(g.epoll)
}

// Run sends batches of uniformly random keys for the given time, at least one on
// each connection, and then waits for the last replies.
func (g *Generator) Run(d time.Duration) (Result, error) {
	return g.drive(func(c *conn, now time.Duration) int {
		if now > d {
			return 0
		}
		c.share.drawRandom(c.stamps)
		return g.batch.passes
	})
}

// Sweep uses every key once. If a pass through the steps draws several keys,
// a connection's last pass is made up with keys that it has used already.
func (g *Generator) Sweep() error {
	perPass := g.batch.perPass.keys
	if perPass == 0 {
		return errors.New("no step has a " + keyMark)
	}
	_, err := g.drive(func(c *conn, _ time.Duration) int {
		passes := min(g.batch.passes, (c.share.unvisited()+perPass-1)/perPass)
		c.share.drawNext(c.stamps[:passes*perPass])
		return passes
	})
	return err
}

func (g *Generator) drive(next plan) (Result, error) {
	t := newTally()
	busy := 0
	for i := range g.conns {
		c := &g.conns[i]
		if passes := next(c, 0); passes > 0 {
			busy++
			if err := g.begin(c, passes, t.now()); err != nil {
				return Result{}, err
			}
		}
	}
	for g.audience.received = 0; busy > 0 || g.audience.lacks(t.commands); {
		ready, err := unix.EpollWait(g.epoll, g.events, int(patience.Milliseconds()))
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil:
			return Result{}, fmt.Errorf("epoll_wait: %w", err)
		case ready == 0:
			return Result{}, errSilent
		}
		for _, event := range g.events[:ready] {
			finished, err := g.serve(event, next, t)
			if err != nil {
				return Result{}, err
			}
			if finished {
				busy--
			}
		}
	}
	return t.result(), nil
}

// serve moves a ready connection on, and reports whether its plan has ended.
func (g *Generator) serve(event unix.EpollEvent, next plan, t *tally) (finished bool, err error) {
	if member := int(event.Fd) - len(g.conns); member >= 0 {
		return false, g.listen(member)
	}
	c := &g.conns[event.Fd]
	if event.Events&unix.EPOLLOUT != 0 {
		if err := g.send(c); err != nil || event.Events == unix.EPOLLOUT {
			return false, err
		}
	}
	if complete, err := g.receive(c); !complete {
		return false, err
	}
	now := t.now()
	if err := t.record(c.size.commands, now-c.sentAt); err != nil {
		return false, err
	}
	passes := next(c, now)
	if passes == 0 {
		return true, nil
	}
	return false, g.begin(c, passes, now)
}

func (g *Generator) begin(c *conn, passes int, now time.Duration) error {
	c.size, c.sent, c.sentAt = g.batch.extent(passes), 0, now
	c.replies = checker{pieces: g.batch.reply[:c.size.pieces], stamps: c.stamps}
	return g.send(c)
}

// send writes as much of the batch as the socket takes. Other connections have
// used the request since any earlier try, so it is stamped afresh.
func (g *Generator) send(c *conn) error {
	request := g.batch.stampOut(c.size, c.stamps)
	for c.sent < len(request) {
		n, errno := transfer(unix.SYS_SENDTO, c.fd, request[c.sent:min(c.sent+transferSize, len(request))])
		if errno == unix.EAGAIN {
			break
		}
		if errno != 0 {
			return fmt.Errorf("send: %w", errno)
		}
		c.sent += n
	}
	if blocked := c.sent < len(request); blocked != c.blocked {
		c.blocked = blocked
		return g.watch(unix.EPOLL_CTL_MOD, c)
	}
	return nil
}

// receive reads once, and reports whether that completed the batch.
func (g *Generator) receive(c *conn) (complete bool, err error) {
	data, err := g.read(c.fd)
	if len(data) == 0 {
		return false, err
	}
	if err := c.replies.check(data); err != nil {
		return false, fmt.Errorf("wrong reply: %w", err)
	}
	return c.replies.done(), nil
}

// read returns what has arrived, which may be nothing. It is valid until the next read.
func (g *Generator) read(fd int) ([]byte, error) {
	n, errno := transfer(unix.SYS_RECVFROM, fd, g.input)
	switch {
	case errno == unix.EAGAIN:
		return nil, nil
	case errno != 0:
		return nil, fmt.Errorf("receive: %w", errno)
	case n == 0:
		return nil, errClosed
	}
	return g.input[:n], nil
}

func (g *Generator) watch(op int, c *conn) error {
	event := unix.EpollEvent{Events: unix.EPOLLIN, Fd: c.index}
	if c.blocked {
		event.Events |= unix.EPOLLOUT
	}
	if err := unix.EpollCtl(g.epoll, op, c.fd, &event); err != nil {
		return fmt.Errorf("epoll_ctl: %w", err)
	}
	return nil
}
