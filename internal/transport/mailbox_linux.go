package transport

import (
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// A message is a request to a loop from another goroutine.
type message struct {
	conn *conn
	what messageKind
}

type messageKind int

const (
	adopt messageKind = iota
	wake
	nudge
	rejoin // the connection's long turn has ended
	stop
)

// A mailbox brings messages to a loop. Only a loop that is asleep costs its sender a system call.
type mailbox struct {
	// Each side sets its own flag and then reads the other's, so one of them notices.
	full, asleep atomic.Bool

	mu       sync.Mutex
	messages []message
	spare    []message
	bellFD   int // an eventfd, or -1 once the loop has ended
}

// post reports whether the loop is still there to get the message.
func (m *mailbox) post(msg message) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.bellFD < 0 {
		return false
	}
	m.messages = append(m.messages, msg)
	if m.full.Store(true); m.asleep.Swap(false) {
		// Every write is an edge, so the counter need never be read. It cannot overflow in any lifetime.
		_, _ = unix.Write(m.bellFD, []byte{1, 0, 0, 0, 0, 0, 0, 0})
	}
	return true
}

// take returns the messages, which are valid until the next take.
func (m *mailbox) take() []message {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.full.Store(false)
	clear(m.spare)
	m.messages, m.spare = m.spare[:0], m.messages
	return m.spare
}

// maySleep reports whether the loop may wait for events, among which the bell will then be.
func (m *mailbox) maySleep() bool {
	m.asleep.Store(true)
	return !m.full.Load()
}

func (m *mailbox) close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	fd := m.bellFD
	m.bellFD = -1
	return unix.Close(fd)
}
