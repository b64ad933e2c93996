package migration

import (
	"context"
	"io"
	"net"
	"time"

	"github.com/sorrel-db/sorrel/internal/hexid"
	"github.com/sorrel-db/sorrel/internal/persist/aof"
)

// The target opens a stream with the transfer's ID. The source sends an RDB file, and then commands. Among
// them is a checkpoint now and then, with the last fencing token. The target answers each with a line:
// an empty one once all before it is safe, or else why it has given up.
const checkpoint = "PING"

// Serve uses a stream that a node has opened for as long as its move lasts, and closes it.
func (m *Manager) Serve(ctx context.Context, from string, conn net.Conn) {
	ctx, cancel := context.WithTimeout(ctx, m.router.Config.Current().Cluster.NodeTimeout())
	defer cancel()
	id := make([]byte, hexid.Length)
	stop := closeOnDone(ctx, conn)
	_, err := io.ReadFull(conn, id)
	for stop(); err == nil && ctx.Err() == nil; { // this node may hear of the transfer after the target does
		m.mu.Lock()
		t, added := m.find(string(id)), m.added
		m.mu.Unlock()
		if t != nil && t.Operation == Migrate && t.Dest == from {
			select {
			case t.stream <- conn:
				<-t.ended
			case <-t.ended:
			case <-ctx.Done():
			}
			break
		}
		select {
		case <-added:
		case <-ctx.Done():
		}
	}
	_ = conn.Close()
}

// closeOnDone ends whatever a stream is blocked in when a context does, until the result is called.
func closeOnDone(ctx context.Context, conn io.Closer) (stop func() bool) {
	return context.AfterFunc(ctx, func() { _ = conn.Close() })
}

// An impatient stream fails if one read or write takes too long.
type impatient struct {
	net.Conn
	patience time.Duration
}

func (c impatient) Read(b []byte) (int, error) {
	_ = c.SetReadDeadline(time.Now().Add(c.patience)) // the read reports a closed connection
	return c.Conn.Read(b)
}

func (c impatient) Write(b []byte) (int, error) {
	_ = c.SetWriteDeadline(time.Now().Add(c.patience)) // the write reports a closed connection
	return c.Conn.Write(b)
}

// A window holds the part of a stream of commands that has yet to be visited.
type window struct {
	bytes    []byte
	splitter aof.Splitter
}

// visitWhole lends a visitor all the whole transactions, in batches, and keeps the rest.
func (w *window) visitWhole(visit func([]aof.Command) error) error {
	rest := w.bytes
	for {
		batch, used, err := w.splitter.Split(rest, 0)
		if err == nil {
			err = visit(batch)
		}
		if err != nil {
			return err
		}
		if rest = rest[used:]; used == 0 {
			break
		}
	}
	if len(rest) < len(w.bytes) {
		w.bytes = append(w.bytes[:0], rest...)
	}
	return nil
}
