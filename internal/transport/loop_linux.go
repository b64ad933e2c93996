package transport

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/sorrel-db/sorrel/internal/mem"
)

const (
	// A loop reads from a group of connections before it runs any, so that the
	// memory that they all need loads at once.
	groupConns = 16
	groupBytes = 4 << 10
	// It sends nothing until the round is over or this much is waiting. To wake a
	// client on the same machine costs as much as a write, and a burst wakes it once.
	burstBytes = 768 << 10
	// It flushes within a round once this much has gathered, while that is still in the processor's cache.
	earlyFlushBytes = 128 << 10
)

// A loop serves its connections one turn at a time. One goroutine at a time is the loop, and owns all but the mailbox.
type loop struct {
	opts    Options
	epollFD int
	events  [256]unix.EpollEvent
	conns   map[int32]*conn

	round    []*conn // those whose turn has come
	gathered int     // how many of them have been read from
	mailRead bool    // the round has had its mail
	served   int     // how many of them have been run
	ran      []*conn // those that have been run, and have yet to send
	unsent   int     // their output
	next     []*conn // those that need a turn in the next round
	nudged   nudges

	volley   mem.Volley
	parts    [][]byte
	iovecs   []unix.Iovec
	guard    flushGuard
	yielder  yielder
	stopping bool
	stopped  chan error

	mailbox
}

func startLoop(opts Options) (*loop, error) {
	epollFD, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, err
	}
	bellFD, err := unix.Eventfd(0, unix.EFD_NONBLOCK|unix.EFD_CLOEXEC)
	if err != nil {
		return nil, errors.Join(err, unix.Close(epollFD))
	}
	l := &loop{opts: opts, epollFD: epollFD, conns: map[int32]*conn{}, stopped: make(chan error, 1)}
	l.bellFD = bellFD
	if err := l.watch(unix.EPOLL_CTL_ADD, bellFD, unix.EPOLLIN); err != nil {
		return nil, errors.Join(err, l.closeDescriptors())
	}
	l.startGuard()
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
			if !l.burst() {
				return
			}
		case l.served < l.gathered:
			c := l.round[l.served]
			l.served++
			if !c.run() || !l.flush(earlyFlushBytes) {
				return
			}
		case l.gathered < len(l.round):
			l.gather()
		case !l.mailRead && l.full.Load():
			l.readMail()
		case l.nudged.areDue():
			l.nudged.joinRound(&l.round)
		case len(l.ran) > 0:
			if !l.burst() {
				return
			}
		case l.stopping && len(l.conns) == 0:
			l.stopped <- l.closeDescriptors()
			return
		default:
			if l.poll(); len(l.next) == 0 {
				l.nudged.joinRound(&l.next)
			}
			clear(l.round)
			l.round, l.next, l.gathered, l.served, l.mailRead = l.next, l.round[:0], 0, 0, false
		}
	}
}

func (l *loop) gather() {
	for size := 0; l.gathered < min(len(l.round), l.served+groupConns) && size < groupBytes; l.gathered++ {
		size += l.round[l.gathered].read()
	}
	for more := true; more; l.volley.Fire() {
		more = false
		for _, c := range l.round[l.served:l.gathered] {
			more = c.session.Prefetch(&l.volley) || more
		}
	}
}

// burst ends the turns of those that have been run, and reports whether this goroutine is still the loop.
func (l *loop) burst() bool {
	if !l.flush(1) {
		return false
	}
	for _, c := range l.ran {
		c.endTurn()
	}
	clear(l.ran)
	l.ran, l.unsent = l.ran[:0], 0
	return true
}

// poll adds to the next round the connections that something has happened to. It waits if there are none.
func (l *loop) poll() {
	l.yielder.yieldIfDue()
	timeout := 0
	if len(l.next) == 0 && len(l.nudged.conns) == 0 && l.maySleep() {
		timeout = -1
	}
	n, err := unix.EpollWait(l.epollFD, l.events[:], timeout)
	l.asleep.Store(false)
	if errors.Is(err, unix.EINTR) {
		return
	} else if err != nil {
		panic(fmt.Errorf("epoll_wait: %w", err)) // only a bad descriptor or address can cause it
	}
	for _, event := range l.events[:n] {
		if c := l.conns[event.Fd]; c != nil {
			c.note(event.Events)
		}
	}
}

// schedule gives a connection a turn in the next round, or after the one that it is having.
func (l *loop) schedule(c *conn) { c.joinRound(&l.next) }

// readMail comes before a round's burst, so that those whom the round has woken can join it.
func (l *loop) readMail() {
	l.mailRead = true
	for _, m := range l.take() {
		switch m.what {
		case adopt:
			m.conn.open()
		case wake:
			m.conn.joinRound(&l.round)
		case nudge:
			l.nudged.add(m.conn)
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

func (l *loop) closeDescriptors() error { return errors.Join(l.close(), unix.Close(l.epollFD)) }
