package transport

import (
	"crypto/tls"
	"errors"
	"io"
	"iter"
	"time"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/mem"
)

const (
	// HandshakeLimit is how long a client has to finish its TLS handshake.
	HandshakeLimit = 10 * time.Second

	// tlsTurn bounds the bytes that are decrypted, and those that are encrypted, in one turn.
	tlsTurn = 128 << 10
	// maxSealed is passed only by a peer that keeps asking for new keys, and reads nothing.
	maxSealed = 4 * tlsTurn
)

// TLS puts sessions behind TLS, on any transport. It must not be copied.
//
// The records pass through the same turns as plain bytes, so a connection has no goroutine
// and, while it is idle, none of these buffers. Only the handshake leaves the loop.
type TLS struct {
	Clock   clock.Clock
	buffers wireBuffers
}

// Wrap returns a session that speaks TLS on behalf of inner. It calls
// shaken when the handshake has ended, before inner gets any input.
func (t *TLS) Wrap(conn Conn, inner Session, config *tls.Config, shaken func(tls.ConnectionState, error)) Session {
	s := &tlsSession{conn: conn, inner: inner, wire: wire{buffers: &t.buffers}}
	s.tls = tls.Server(&s.wire, config)
	s.alarm = t.Clock.NewAlarm(conn.Abort)
	s.alarm.Set(t.Clock.Now().Add(HandshakeLimit))
	// A handshake cannot be taken up again after a read that found nothing, so it is a coroutine that waits there.
	s.shake, s.stopShaking = iter.Pull(func(yield func(struct{}) bool) {
		s.wire.await = yield
		err := s.tls.Handshake()
		s.wire.await, s.failed = nil, err != nil
		shaken(s.tls.ConnectionState(), err)
	})
	return s
}

type tlsSession struct {
	conn  Conn
	inner Session
	tls   *tls.Conn
	wire  wire

	shake       func() (struct{}, bool) // nil once the handshake has ended
	stopShaking func()
	alarm       clock.Alarm

	parts  [][]byte
	sealed int // how much of inner's output is in the wire. It stays there too until it is sent, for inner's limits to see.

	ended   bool // the peer has said that it sends no more
	failed  bool
	leaving bool // the turn that sends the last alert has begun
}

func (s *tlsSession) ReadSpace() []byte { return s.wire.space() }

func (s *tlsSession) Received(n int) {
	if s.wire.commit(n); s.shake == nil {
		s.decrypt()
	} else {
		s.wire.keep()
	}
}

// decrypt hands inner all the whole records that have come.
func (s *tlsSession) decrypt() {
	for !s.ended && !s.failed {
		space := s.inner.ReadSpace()
		n, err := s.tls.Read(space)
		s.inner.Received(n)
		if errors.Is(err, errStarved) || len(space) == 0 {
			break
		}
		if err != nil {
			s.ended = errors.Is(err, io.EOF)
			s.failed = !s.ended
		}
	}
	s.wire.dropInput()
	s.failed = s.failed || len(s.wire.unsent()) > maxSealed
}

func (s *tlsSession) Prefetch(v *mem.Volley) bool { return s.inner.Prefetch(v) }

func (s *tlsSession) Run() int {
	if s.shake != nil && len(s.wire.in) > 0 {
		s.conn.Leave()
		if _, waiting := s.shake(); !waiting {
			s.alarm.Stop()
			s.shake, s.stopShaking, s.alarm = nil, nil, nil
			s.decrypt()
		}
	}
	if s.shake != nil || s.failed || s.leaving {
		return 0
	}
	return s.inner.Run()
}

func (s *tlsSession) Output(parts [][]byte, limit int) [][]byte {
	if len(s.wire.unsent()) == 0 && s.isOpen() {
		s.parts = s.inner.Output(s.parts[:0], tlsTurn)
		for _, part := range s.parts {
			_, err := s.tls.Write(part)
			s.sealed, s.failed = s.sealed+len(part), s.failed || err != nil
		}
		clear(s.parts)
	}
	if unsent := s.wire.unsent(); len(unsent) > 0 {
		return append(parts, unsent[:min(len(unsent), limit)])
	}
	return parts
}

func (s *tlsSession) isOpen() bool { return s.shake == nil && !s.failed && !s.leaving }

func (s *tlsSession) Sent(n int) {
	if s.wire.discard(n); len(s.wire.unsent()) > 0 || !s.isOpen() {
		return
	}
	s.inner.Sent(s.sealed)
	if s.sealed = 0; len(s.inner.Output(s.parts[:0], 1)) > 0 {
		s.conn.Wake()
	}
}

func (s *tlsSession) EndTurn() State {
	if s.leaving {
		return Finished
	}
	state := s.inner.EndTurn()
	switch {
	case s.failed, state == Finished, state == Idle && s.ended:
		s.leaving = true
		_ = s.tls.CloseWrite() // a courtesy, and not possible without a handshake
		return Runnable
	case s.shake != nil && len(s.wire.unsent()) == 0:
		return Idle // whatever inner has to send, so that a hang-up ends the handshake
	case state == Idle && len(s.wire.unsent()) > 0:
		return Sending
	}
	return state
}

func (s *tlsSession) Close() {
	if s.shake != nil {
		s.alarm.Stop()
		s.stopShaking()
	}
	s.inner.Close()
}
