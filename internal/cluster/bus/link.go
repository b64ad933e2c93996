package bus

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// idleLife is how long a link that has nothing to send is kept.
	idleLife = time.Minute
	// writeStep is how much must leave within the patience.
	writeStep = 256 << 10
	// keptBuffer is the most that a link holds on to between frames.
	keptBuffer = 64 << 10
)

var errIdle = errors.New("the link was idle")

// A link is a connection whose handshake is over.
type link struct {
	Caller
	purpose purpose
	conn    net.Conn
	out     *Outbox[[]byte]

	created  time.Time
	patience time.Duration
	pinged   time.Time
	awaits   atomic.Bool // a pong
}

// converse returns why the link has ended.
func (b *Bus) converse(ctx context.Context, l *link) error {
	l.created, l.patience = time.Now(), b.host.Settings().Patience
	b.mu.Lock()
	b.links[l] = struct{}{}
	b.mu.Unlock()
	b.host.Linked(l.Caller)
	ctx, end := context.WithCancelCause(ctx)
	var halves sync.WaitGroup
	halves.Go(func() { end(b.read(l)) })
	halves.Go(func() { end(b.write(ctx, l)) })
	<-ctx.Done()
	hangUp(l.conn)
	halves.Wait()
	end(nil)
	b.mu.Lock()
	delete(b.links, l)
	b.mu.Unlock()
	return context.Cause(ctx)
}

func (b *Bus) read(l *link) error {
	in, buffer, limit := bufio.NewReader(l.conn), new(bytes.Buffer), int64(maxControl)
	if l.purpose == forMessages {
		in, limit = bufio.NewReaderSize(l.conn, keptBuffer), maxMessage
	}
	for {
		kind, body, err := readFrame(in, buffer, limit)
		if err == nil {
			err = b.handle(l, kind, body)
		}
		if err != nil {
			return err
		}
		if buffer.Cap() > keptBuffer {
			buffer = new(bytes.Buffer)
		}
	}
}

func (b *Bus) handle(l *link, kind frameKind, body []byte) error {
	switch {
	case kind == pingFrame:
		l.out.Put(appendHeader(nil, pongFrame, 0), headerSize, maxControl)
	case kind == pongFrame:
		defer l.awaits.Store(false)
		return l.conn.SetReadDeadline(time.Time{})
	case kind == controlFrame && l.purpose != forMessages:
		b.Counts.ControlReceived.Add(1)
		b.host.Control(l.Caller, body)
	case kind == messageFrame && l.purpose == forMessages:
		kind, channel, payload, err := parseMessage(body)
		if err != nil {
			return err
		}
		b.Counts.MessagesReceived.Add(1)
		b.host.Message(l.Caller, kind, channel, payload)
	default:
		return errMalformed
	}
	return nil
}

func (b *Bus) write(ctx context.Context, l *link) error {
	out, idle := bufio.NewWriter(l), time.NewTimer(idleLife)
	defer idle.Stop()
	if l.purpose == forMessages {
		out = bufio.NewWriterSize(l, keptBuffer)
	}
	for {
		if frames := l.out.Take(); len(frames) > 0 {
			if err := b.writeBatch(l, out, frames); err != nil {
				return err
			}
			idle.Reset(idleLife)
		}
		select {
		case <-l.out.filled:
		case <-ctx.Done():
			return nil
		case <-idle.C:
			if l.Outbound {
				return errIdle
			}
		}
	}
}

// writeBatch adds a ping now and then. The system would go on trying a dead connection for minutes, and be slow to notice that it works again.
func (b *Bus) writeBatch(l *link, out *bufio.Writer, frames [][]byte) error {
	if now := time.Now(); l.Outbound && now.Sub(l.pinged) > l.patience/2 && l.awaits.CompareAndSwap(false, true) {
		if err := l.conn.SetReadDeadline(now.Add(l.patience)); err != nil {
			return err
		}
		l.pinged = now
		_, _ = out.Write(appendHeader(nil, pingFrame, 0)) // Flush reports any failure
	}
	for _, frame := range frames {
		switch _, _ = out.Write(frame); frameKind(frame[0]) {
		case controlFrame:
			b.Counts.ControlSent.Add(1)
		case messageFrame:
			b.Counts.MessagesSent.Add(1)
		default:
		}
	}
	return out.Flush()
}

// Write fails if the other end stops reading.
func (l *link) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		var n int
		if err = l.conn.SetWriteDeadline(time.Now().Add(l.patience)); err == nil {
			n, err = l.conn.Write(p[written:min(written+writeStep, len(p))])
		}
		written += n
	}
	return written, err
}
