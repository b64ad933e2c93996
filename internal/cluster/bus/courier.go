package bus

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/sorrel-db/sorrel/internal/pace"
	"github.com/sorrel-db/sorrel/internal/tlsconfig"
)

const (
	// redialPause is the least time between two calls to a node.
	redialPause = 50 * time.Millisecond
	// joinFailures is how often a node that is just changing groups may be expected to turn a call away.
	joinFailures = 4
	// troubleMemory is how long a failure is not logged again.
	troubleMemory = time.Minute
)

// A route is where a courier goes, and what for.
type route struct {
	Peer
	purpose purpose
	service string // of a stream
}

// A courier is a goroutine that keeps up one link while it has a use, so that a slow node holds up no other.
type courier struct {
	route
	out *Outbox[[]byte]

	failures int    // since the last link
	trouble  string // as last logged
	loggedAt time.Time
}

// post reports false if the frame was dropped at once.
func (b *Bus) post(r route, frame []byte, limit int64) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	c := b.couriers[r]
	if c == nil {
		if b.ctx.Err() != nil {
			return false
		}
		c = &courier{route: r, out: NewOutbox[[]byte]()}
		b.couriers[r] = c
		b.running.Go(func() { b.serveRoute(c) })
	}
	return c.out.Put(frame, len(frame), limit)
}

func (b *Bus) serveRoute(c *courier) {
	for b.awaitWork(c) {
		e, calledAt := b.currentEra(), time.Now()
		conn, caller, err := b.call(e.ctx, e.Identity, c.route)
		if err == nil {
			c.failures, c.trouble = 0, ""
			_ = b.converse(e.ctx, &link{Caller: caller, purpose: c.purpose, conn: conn, out: c.out}) // the next call shows what is wrong
		} else if e.ctx.Err() == nil {
			c.out.Take()
			b.report(c, err)
		}
		pace.Sleep(b.ctx, redialPause-time.Since(calledAt))
	}
}

// awaitWork reports false once the courier has been dismissed.
func (b *Bus) awaitWork(c *courier) bool {
	for c.out.size() == 0 && b.ctx.Err() == nil {
		select {
		case <-c.out.filled:
		case <-b.ctx.Done():
		case <-time.After(idleLife):
			if b.dismiss(c) {
				return false
			}
		}
	}
	return b.ctx.Err() == nil
}

func (b *Bus) dismiss(c *courier) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if c.out.size() > 0 {
		return false
	}
	delete(b.couriers, c.route)
	return true
}

func (b *Bus) report(c *courier, err error) {
	if c.failures++; c.failures <= joinFailures && (errors.Is(err, errHungUp) || errors.Is(err, errStranger)) {
		return
	}
	trouble := err.Error()
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		trouble = failure.Err.Error() // without the local port, which is new each time
	}
	if c.purpose != forMessages && (trouble != c.trouble || time.Since(c.loggedAt) > troubleMemory) {
		c.trouble, c.loggedAt = trouble, time.Now()
		b.log.Warn("Cannot reach a node's cluster bus", "node", c.Name, "address", c.Addr, "error", trouble)
	}
}

// call makes a connection, up to the end of its handshake.
func (b *Bus) call(ctx context.Context, self Identity, r route) (net.Conn, Caller, error) {
	conn, caller, err := b.callAt(ctx, self, r, r.Addr)
	if err != nil && r.Fallback != "" {
		if conn, caller, err := b.callAt(ctx, self, r, r.Fallback); err == nil {
			return conn, caller, nil
		}
	}
	return conn, caller, err
}

func (b *Bus) callAt(ctx context.Context, self Identity, r route, addr string) (net.Conn, Caller, error) {
	settings := b.host.Settings()
	conn, err := tlsconfig.Dial(ctx, &net.Dialer{Timeout: settings.Patience, LocalAddr: settings.Source}, "tcp", addr, settings.ClientTLS)
	if err != nil {
		return nil, Caller{}, err
	}
	defer context.AfterFunc(ctx, func() { hangUp(conn) })()
	h := &handshake{conn: conn, self: self}
	if err := within(conn, settings.Patience, func() error { return h.open(r, settings.Login) }); err != nil {
		hangUp(conn)
		return nil, Caller{}, err
	}
	called := h.caller()
	called.Outbound = true
	return conn, called, nil
}
