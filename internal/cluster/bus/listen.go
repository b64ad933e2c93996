package bus

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"time"
)

const (
	// lobbySize bounds the callers that have yet to prove who they are. Others are hung up on.
	lobbySize = 512
	// acceptPause is the rest after a failure to accept, such as for want of file descriptors.
	acceptPause = 50 * time.Millisecond
	// complaintInterval keeps callers from flooding the log. The same complaint waits for [troubleMemory].
	complaintInterval = time.Second
)

// Serve answers on a TCP listener, which is the bus's to close.
func (b *Bus) Serve(l net.Listener) {
	b.running.Go(func() {
		<-b.ctx.Done()
		_ = l.Close() // nothing is lost if that fails
	})
	b.running.Go(func() {
		for {
			conn, err := l.Accept()
			switch {
			case errors.Is(err, net.ErrClosed):
				return
			case err != nil:
				b.complain(l.Addr(), err)
				time.Sleep(acceptPause)
				continue
			}
			select {
			case b.lobby <- struct{}{}:
				b.running.Go(func() { b.answer(conn) })
			default:
				hangUp(conn)
			}
		}
	})
}

func (b *Bus) answer(raw net.Conn) {
	e, settings, conn := b.currentEra(), b.host.Settings(), raw
	defer hangUp(raw)
	defer context.AfterFunc(e.ctx, func() { hangUp(raw) })()
	if settings.ServerTLS != nil {
		conn = tls.Server(raw, settings.ServerTLS)
	}
	h := &handshake{conn: conn, self: e.Identity}
	err := within(conn, settings.Patience, func() error { return h.answer(b.host.Admit) })
	switch <-b.lobby; {
	case err == nil && h.theirs.Purpose == forStream:
		b.host.Stream(h.caller(), h.theirs.Service, conn)
	case err == nil:
		_ = b.converse(e.ctx, &link{Caller: h.caller(), purpose: h.theirs.Purpose, conn: conn, out: NewOutbox[[]byte]()}) // the caller reports it
	case !isHangUp(err) && e.ctx.Err() == nil: // a health check connects and hangs up
		b.complain(raw.RemoteAddr(), err)
	}
}

// within gives an exchange a deadline.
func within(conn net.Conn, patience time.Duration, exchange func() error) error {
	if err := conn.SetDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	if err := exchange(); err != nil {
		return err
	}
	return conn.SetDeadline(time.Time{})
}

func (b *Bus) complain(from net.Addr, cause error) {
	b.mu.Lock()
	since := time.Since(b.complainedAt)
	due := since > troubleMemory || since > complaintInterval && cause.Error() != b.complaint
	if due {
		b.complaint, b.complainedAt = cause.Error(), time.Now()
	}
	b.mu.Unlock()
	if due {
		b.log.Warn("Turned a caller away from the cluster bus", "caller", from.String(), "error", cause)
	}
}

// hangUp does not wait, as the Close of a TLS connection may.
func hangUp(conn net.Conn) {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	_ = conn.Close() // it may have been closed already
}
