package transport

import (
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	// A loop reads from a group of connections before it runs any, so that the
	// memory that each needs arrives while the next is being read.
	groupConns = 16
	groupBytes = 4 << 10
	// It sends nothing until the round is over or this much is waiting. To wake a
	// client on the same machine costs as much as a write, and a burst wakes it once.
	burstBytes = 768 << 10
)

// A loop serves its connections one turn at a time. One goroutine at a time is the loop, and owns all but the mailbox.
type loop struct {
	opts    Options
	epollFD int
	events  [256]unix.EpollEvent
	conns   map[int32]*conn

	round    []*conn // those whose turn has come
	gathered int     // how many of them have been read from
	served   int     // how many of them have been run
	ran      []*conn // those that have been run, and have yet to send
	unsent   int     // their output
	next     []*conn // those that need a turn in the next round

	parts    [][]byte
	iovecs   []unix.Iovec
	stopping bool
	stopped  chan error

	mailMu sync.Mutex
	mail   []message
	bellFD int // an eventfd, or -1 once the loop has ended
}

// A message is a request to a loop from another goroutine.
type message struct {
	conn *conn
	what messageKind
}

type messageKind int

const (
	adopt messageKind = iota
	wake
	rejoin // the connection's long turn has ended
	stop
)

func startLoop(opts Options) (*loop, error) {
	epollFD, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, err
	}
	bellFD, err := unix.Eventfd(0, unix.EFD_NONBLOCK|unix.EFD_CLOEXEC)
	if err != nil {
		return nil, errors.Join(err, unix.Close(epollFD))
	}
	l := &loop{opts: opts, epollFD: epollFD, bellFD: bellFD, conns: map[int32]*conn{}, stopped: make(chan error, 1)}
	if err := l.watch(unix.EPOLL_CTL_ADD, bellFD, unix.EPOLLIN); err != nil {
		return nil, errors.Join(err, l.closeDescriptors())
	}
	go l.run()
	return l, nil
}

// watch asks for edge-triggered events, which spare the kernel polling each socket twice.
func (l *loop) watch(op, fd int, events uint32) error {
	return unix.EpollCtl(l.epollFD, op, fd, &unix.EpollEvent{Events: events | unix.EPOLLET, Fd: int32(fd)})
}

// run is the loop until it stops, or until this goroutine has left it.
func (l *loop) run() {
	for {
		switch {
		case l.unsent >= burstBytes:
			l.endTurns()
		case l.served < l.gathered:
			c := l.round[l.served]
			l.served++
			if !c.run() {
				return
			}
		case l.gathered < len(l.round):
			l.gather()
		case len(l.ran) > 0:
			l.endTurns()
		case l.stopping && len(l.conns) == 0:
			l.stopped <- l.closeDescriptors()
			return
		default:
			l.poll()
			clear(l.round)
			l.round, l.next, l.gathered, l.served = l.next, l.round[:0], 0, 0
		}
	}
}

func (l *loop) gather() {
	for size := 0; l.gathered < min(len(l.round), l.served+groupConns) && size < groupBytes; l.gathered++ {
		size += l.round[l.gathered].read()
	}
	for _, c := range l.round[l.served:l.gathered] {
		c.session.Prefetch()
	}
}

func (l *loop) endTurns() {
	for _, c := range l.ran {
		c.endTurn()
	}
	clear(l.ran)
	l.ran, l.unsent = l.ran[:0], 0
}

// poll adds to the next round the connections that something has happened to. It waits if there are none.
func (l *loop) poll() {
	timeout := -1
	if len(l.next) > 0 {
		timeout = 0
	}
	n, err := unix.EpollWait(l.epollFD, l.events[:], timeout)
	if errors.Is(err, unix.EINTR) {
		return
	} else if err != nil {
		panic(fmt.Errorf("epoll_wait: %w", err)) // only a bad descriptor or address can cause it
	}
	rung := false
	for _, event := range l.events[:n] {
		if c := l.conns[event.Fd]; c != nil {
			c.note(event.Events)
		} else {
			rung = true
		}
	}
	if rung {
		l.readMail()
	}
}

// schedule gives a connection a turn in the next round, or as soon as it is back.
func (l *loop) schedule(c *conn) {
	if !c.scheduled {
		c.scheduled = true
		l.next = append(l.next, c)
	}
	c.woken = true
}

// post reports whether the loop is still there to get the message.
func (l *loop) post(m message) bool {
	l.mailMu.Lock()
	defer l.mailMu.Unlock()
	if l.bellFD < 0 {
		return false
	}
	if l.mail = append(l.mail, m); len(l.mail) == 1 {
		// Every write is an edge, so the counter need never be read. It cannot overflow in any lifetime.
		_, _ = unix.Write(l.bellFD, []byte{1, 0, 0, 0, 0, 0, 0, 0})
	}
	return true
}

func (l *loop) readMail() {
	l.mailMu.Lock()
	mail := l.mail
	l.mail = nil
	l.mailMu.Unlock()

	for _, m := range mail {
		switch m.what {
		case adopt:
			m.conn.open()
		case wake:
			l.schedule(m.conn)
		case rejoin:
			m.conn.away = false
			l.ran = append(l.ran, m.conn)
		case stop:
			l.stopping = true
			for _, c := range l.conns {
				c.aborted.Store(true)
				l.schedule(c)
			}
		}
	}
}

func (l *loop) closeDescriptors() error {
	l.mailMu.Lock()
	defer l.mailMu.Unlock()
	err := errors.Join(unix.Close(l.bellFD), unix.Close(l.epollFD))
	l.bellFD = -1
	return err
}
