// Package transport moves bytes between sockets and sessions.
//
// On Linux a few event loops serve all connections with epoll. Elsewhere each
// connection has goroutines of its own. Both drive the same [Session], in turns:
// read, run, write. A goroutine for each connection costs a tenth more per round
// trip, and cannot look ahead across connections.
//
// A command that must wait or work for long calls [Conn.Leave]. The goroutine
// that was the loop stays with that one connection, and a new one carries on the
// loop. So the slow path is ordinary blocking code, and the fast path pays nothing for it.
//
// [TLS] is a Session wrapped round another, so it has the same loops and the same look-ahead.
package transport

import (
	"errors"
	"log/slog"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/sorrel-db/sorrel/internal/mem"
)

// A Session is the protocol's side of a connection. Its methods are never called concurrently.
type Session interface {
	// ReadSpace returns where the next bytes go. It is empty only if the session is Finished.
	ReadSpace() []byte
	// Received follows each ReadSpace, with how much of it was filled.
	Received(n int)
	// Prefetch adds memory that Run will need to a volley, and reports whether it can name more
	// once that has been fired. A transport need not call it.
	Prefetch(v *mem.Volley) (more bool)
	// Run executes a bounded share of the input, and returns how much output there is.
	Run() int
	// Output appends to parts up to limit bytes that may be sent. They stay valid until Sent or Run.
	Output(parts [][]byte, limit int) [][]byte
	// Sent drops the first n bytes of the output.
	Sent(n int)
	// EndTurn says what the session needs next.
	EndTurn() State
	// Close is the last call.
	Close()
}

// A State is what a session needs next.
type State int

const (
	// Idle has nothing to run or send.
	Idle State = iota
	// Runnable can run more without more input.
	Runnable
	// Sending has nothing to run until its output has moved.
	Sending
	// Finished wants to be closed.
	Finished
)

// A Conn is the transport's side of a connection.
type Conn interface {
	// Leave makes it harmless for the rest of this Run to block. Only Run may call it.
	Leave()
	// Wake asks for a turn. Any goroutine may call it.
	Wake()
	// Nudge is Wake for a turn that a busy transport may put off briefly, so that it has more to send.
	Nudge()
	// Abort closes the connection without sending any more. Any goroutine may call it.
	Abort()
	// HungUp reports whether the peer is known to send no more, even if no turn has seen it yet.
	// Any goroutine may call it while the session is open.
	HungUp() bool
}

// A Peer describes a new connection.
type Peer struct {
	Remote, Local netip.AddrPort // zero for a Unix socket
	FD            int            // -1 if unknown
	// Lane is below Options.Lanes. Sessions in one lane rarely run at the same time.
	Lane int
}

// An Opener starts a session. If it returns none, the peer is sent the refusal and closed.
type Opener func(Conn, Peer) (s Session, refusal string)

// Options configure a transport.
type Options struct {
	Lanes int
	// KeepAlive returns how long a TCP connection may be silent before it is probed, or 0 for ever.
	KeepAlive func() time.Duration
	Backlog   int
	Flusher   Flusher // may be nil
	Log       *slog.Logger
}

// A Flusher does, for many connections at once, what their replies would otherwise wait for.
// It is a shortcut that a transport need not take.
type Flusher interface {
	// Due reports, quickly, whether there are at least so many bytes to flush.
	Due(least int64) bool
	// Flush may block, but rarely does.
	Flush()
}

// A Transport serves the connections of some listeners.
type Transport interface {
	// Name says what the transport waits with.
	Name() string
	// Serve takes over a TCP or Unix listener, even if it fails, and returns at once.
	// Stop closes the listener, and leaves its connections open.
	Serve(l net.Listener, open Opener) (stop func() error, err error)
	// Close closes the connections, and returns when every session is closed. The listeners must have been stopped.
	Close() error
}

const (
	// sendLimit bounds the bytes sent in one turn, so that other connections get theirs.
	sendLimit = 1 << 20

	keepAliveProbes = 3
	acceptRetry     = 100 * time.Millisecond
)

// keepAccepting calls accept on a goroutine of its own, until stop has called closeListener.
// A failure such as running out of descriptors would recur at once, so it pauses after one.
func keepAccepting(log *slog.Logger, accept, closeListener func() error) (stop func() error) {
	closed := make(chan struct{})
	var accepting sync.WaitGroup
	accepting.Go(func() { acceptUntilClosed(log, closed, accept) })
	return func() error {
		close(closed)
		defer accepting.Wait()
		return closeListener()
	}
}

func acceptUntilClosed(log *slog.Logger, closed <-chan struct{}, accept func() error) {
	failing := false
	for {
		err := accept()
		if err == nil {
			failing = false
			continue
		}
		select {
		case <-closed:
			return
		default:
		}
		if !failing && !errors.Is(err, net.ErrClosed) {
			log.Warn("Cannot accept a connection", "error", err)
		}
		failing = true
		select {
		case <-closed:
			return
		case <-time.After(acceptRetry):
		}
	}
}
