package migration

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/pace"
	"github.com/sorrel-db/sorrel/internal/slot"
)

var (
	errNoStream = errors.New("the target has not connected")
	errPause    = errors.New("the target did not catch up within cluster-slot-migration-write-pause-timeout")
)

// send is the source's work.
func (m *Manager) send(ctx context.Context, t *task) error {
	cfg := m.router.Config.Current()
	s := sender{Manager: m, task: t}
	select {
	case conn := <-t.stream:
		s.stream = impatient{conn, cfg.Replication.Timeout()}
	case <-time.After(2 * cfg.Cluster.NodeTimeout()):
		return errNoStream
	case <-ctx.Done():
		return ctx.Err()
	}
	// The target cancels the transfer when the stream ends, so that lasts until the grant has been decided.
	defer func() { _ = s.stream.Close() }()
	defer closeOnDone(ctx, s.stream)()
	s.answers = bufio.NewReader(s.stream)

	m.advance(t, awaitingSnapshot)
	select {
	case m.exporting <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	s.feed = newFeed(m, t.Slots)
	defer m.running.Go(func() { // it waits for long jobs, which the thaw must not
		s.feed.close()
		<-m.exporting
	})
	if err := s.sendSnapshot(ctx); err != nil {
		return err
	}
	if err := s.catchUp(); err != nil {
		return err
	}
	return s.handOff(ctx)
}

type sender struct {
	*Manager
	task    *task
	stream  io.ReadWriteCloser
	answers *bufio.Reader
	feed    *feed
}

func (s *sender) sendSnapshot(ctx context.Context) error {
	sink := func(job context.Context) io.Writer {
		s.advance(s.task, sendingSnapshot)
		return writerFunc(func(b []byte) (int, error) {
			defer closeOnDone(job, s.stream)()
			if err := s.feed.failure(); err != nil {
				return 0, err
			}
			return s.write(b)
		})
	}
	return s.host.ExportSlots(ctx, s.task.Slots, sink, s.feed.start)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(b []byte) (int, error) { return f(b) }

// write fails with the target's own reason, if it has left one.
func (s *sender) write(b []byte) (int, error) {
	n, err := s.stream.Write(b)
	if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		err = cmp.Or(s.awaitAnswer(), err)
	}
	return n, err
}

func (s *sender) awaitAnswer() error {
	line, err := s.answers.ReadSlice('\n')
	switch {
	case err != nil:
		return fmt.Errorf("lost the target: %w", err)
	case len(line) > 1:
		return fmt.Errorf("the target gave up: %s", line[:len(line)-1])
	}
	return nil
}

// catchUp returns when the target has all safely but for a little.
func (s *sender) catchUp() error {
	s.advance(s.task, sendingJournal)
	for {
		if err := s.sendRound(); err != nil {
			return err
		}
		if lag, err := s.feed.gather(); err != nil || lag <= s.router.Config.Current().Cluster.HandoffMaxLag {
			return err
		}
	}
}

// sendRound sends all that the journal has so far, and waits until that is safe with the target.
func (s *sender) sendRound() error {
	var token keyspace.Token
	s.router.Keyspace.WhileSlotsIdle(slot.Set{}, func(tx *keyspace.Tx) {
		for moving := range s.task.Slots.All() {
			token = max(token, tx.LastToken(moving))
		}
	})
	if err := s.feed.writeTo(writerFunc(s.write), checkpoint, strconv.FormatInt(int64(token), 10)); err != nil {
		return err
	}
	return s.awaitAnswer()
}

// handOff leaves the slots frozen, since its outcome may be unknown.
func (s *sender) handOff(ctx context.Context) error {
	t, began := s.task, time.Now()
	s.advance(t, handingOff)
	limited, cancel := context.WithTimeoutCause(ctx, time.Duration(s.router.Config.Current().Cluster.WritePauseMillis)*time.Millisecond, errPause)
	defer cancel()
	thaw, err := s.router.Freeze(limited, t.Slots)
	if err != nil {
		return cmp.Or(context.Cause(limited), err)
	}
	t.thaw = func() {
		thaw()
		s.mu.Lock()
		defer s.mu.Unlock()
		t.WritePause = time.Since(began)
	}
	stop := closeOnDone(limited, s.stream)
	if err := s.sendRound(); !stop() || err != nil {
		return cmp.Or(context.Cause(limited), err)
	}
	for {
		grant := topology.Grant{Shard: t.transfer.From, Epoch: t.epoch, Slots: t.Slots, To: t.transfer.To, Transfer: t.ID}
		if _, err := s.router.Propose(ctx, grant); !errors.Is(err, topology.ErrUnsettled) || !pace.Sleep(limited, retryInterval) {
			return err
		}
	}
}
