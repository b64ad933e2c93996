package replication

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/pace"
	"github.com/sorrel-db/sorrel/internal/persist/aof"
)

const (
	// readSize is the most of the stream that is read at once, unless a transaction is longer.
	readSize = 256 << 10
	// diskRetry is how often a replica that waits for its disk looks again.
	diskRetry = 100 * time.Millisecond
)

// A stream is the commands that a primary sends after a sync.
type stream struct {
	*link
	applier  Applier
	backlog  *backlog
	splitter aof.Splitter
	window   buffer.Chunk // starts with a transaction that has not been applied
	wantsAck bool
}

// applyStream returns why it has ended.
func (l *link) applyStream() error {
	n := l.node
	l.client = n.Host.ListPrimary(l.conn)
	defer n.Clients.Remove(l.client)
	n.mu.Lock()
	s := stream{link: l, applier: n.Host.NewApplier(l.client.Identity, n.streamDB), backlog: n.backlog, window: n.buffers.Get(readSize)}
	n.mu.Unlock()
	defer s.applier.Close()
	defer n.buffers.Put(&s.window)
	l.activity = l.client.Activity()
	l.reach(Connected)

	for s.wantsAck = true; ; {
		if err := s.settle(); err != nil {
			return err
		}
		if err := s.fill(); err != nil {
			return fmt.Errorf("reading from the primary: %w", err)
		}
		if err := s.applyWindow(); err != nil {
			return err
		}
	}
}

// fill reads some more. A long transaction is parsed again only when it has doubled or
// the primary has paused for about as long as that takes, so that the time stays linear.
func (s *stream) fill() error {
	held := len(s.window.Bytes)
	if held == cap(s.window.Bytes) || held < readSize/2 && cap(s.window.Bytes) > 2*readSize {
		resized := s.node.buffers.Get(max(2*held, readSize))
		resized.Bytes = append(resized.Bytes, s.window.Bytes...)
		s.node.buffers.Put(&s.window)
		s.window = resized
	}
	defer func() { s.patience = 0 }()
	for {
		n, err := s.in.Read(s.window.Space())
		s.window.Commit(n)
		s.activity.BytesIn += int64(n)
		switch {
		case s.patience > 0 && errors.Is(err, os.ErrDeadlineExceeded):
			return nil
		case err != nil || held < readSize || len(s.window.Space()) == 0:
			return err
		}
		s.patience = time.Millisecond + time.Duration(held)
	}
}

// applyWindow applies all the whole transactions that have come.
func (s *stream) applyWindow() error {
	rest := s.window.Bytes
	defer s.backlog.Appended()
	for len(rest) > 0 {
		batch, used, err := s.splitter.Split(rest, s.backlog.end.Load())
		if err != nil {
			return fatalError{fmt.Errorf("the primary's stream is malformed at %w", err)}
		} else if used == 0 {
			break
		}
		if err := s.apply(slices.DeleteFunc(batch, s.isForLink), rest[:used]); err != nil {
			return err
		}
		rest = rest[used:]
	}
	if len(rest) < len(s.window.Bytes) {
		s.window.Bytes = append(s.window.Bytes[:0], rest...)
	}
	return nil
}

// isForLink takes in a command that is not about the data.
func (s *stream) isForLink(c aof.Command) bool {
	const name = "REPLCONF"
	if len(c.Args[0]) != len(name) || !bytes.EqualFold(c.Args[0], []byte(name)) {
		return false
	}
	s.wantsAck = s.wantsAck || len(c.Args) > 1 && bytes.EqualFold(c.Args[1], []byte("GETACK"))
	return true
}

// apply runs a batch, and passes on the bytes that it came in.
func (s *stream) apply(batch []aof.Command, raw []byte) error {
	n := s.node
	n.applying.Lock()
	defer n.applying.Unlock()
	if err := s.ctx.Err(); err != nil {
		return err
	}
	err := s.applier.Apply(batch)
	if err == nil {
		s.backlog.Append(raw)
	}
	s.activity.Commands += int64(len(batch))
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.streamDB = s.applier.DB(); err != nil {
		n.forgetHistory() // part of the batch has run, so the data is at no offset
		n.dropReplicas()
		return fatalError{err}
	}
	return nil
}

// settle writes what was applied to the node's own file, and only then acknowledges it.
func (s *stream) settle() error {
	n := s.node
	for !s.applier.Flush() && !n.settings().IgnoreDiskErrors {
		if !pace.Sleep(s.ctx, diskRetry) {
			return s.ctx.Err()
		}
	}
	s.activity.DB, s.activity.LastActive = s.applier.DB(), n.Keyspace.Tick()
	s.client.Publish(&s.activity)
	s.noteApplied(s.backlog.end.Load())
	if !s.wantsAck {
		return nil
	}
	s.wantsAck = false
	return s.acknowledge()
}
