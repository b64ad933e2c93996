package migration

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/pace"
	"github.com/sorrel-db/sorrel/internal/persist/aof"
	"github.com/sorrel-db/sorrel/internal/slot"
)

const (
	readSize = 256 << 10
	// maxUnflushed is how much an import journals at a time. It lets twice that be unsafe,
	// since the replies to the target's own clients wait behind it.
	maxUnflushed = 128 << 10
	maxReason    = 1000
)

var (
	errOOM     = errors.New("the target is out of memory under maxmemory")
	errFlushed = errors.New("the target's keys were flushed")
	errDisk    = errors.New("the target cannot write its append-only file")
)

// receive is the target's work.
func (m *Manager) receive(ctx context.Context, t *task) error {
	dialling, cancel := context.WithTimeout(ctx, m.router.Config.Current().Cluster.NodeTimeout())
	defer cancel()
	conn, err := m.dial(dialling, t.Source)
	if err != nil {
		return fmt.Errorf("cannot reach the source: %w", err)
	}
	defer func() { _ = conn.Close() }() // the state has the outcome
	defer closeOnDone(ctx, conn)()

	ks := m.router.Keyspace
	pool := buffer.NewPool(ks.Heap())
	defer pool.Drain()
	r := receiver{Manager: m, ctx: ctx, stream: conn, applier: m.host.NewApplier(), tx: ks.NewTx(pool), flushes: ks.Flushes()}
	defer r.applier.Close()
	defer r.tx.Drain()
	r.tx.Host, r.pacer.Urgent = &r, true
	if err = r.run(t); ctx.Err() == nil {
		_, _ = fmt.Fprintf(conn, "%.*s\n", maxReason, strings.ReplaceAll(err.Error(), "\n", " ")) // for the source's status, if it is there
	}
	return err
}

type receiver struct {
	*Manager
	ctx     context.Context //nolint:containedctx // it lives for one call of receive
	stream  io.ReadWriter
	applier Applier
	tx      *keyspace.Tx // for making room
	pacer   pace.Pacer
	flushes int64          // the keyspace's, at the start
	flushed journal.Offset // the journal's end when it was last passed on
	synced  bool
}

// Leave implements [keyspace.Host]. There is no event loop to leave.
func (*receiver) Leave() {}

// run always ends in an error. Only the cluster's state says whether the move has completed.
func (r *receiver) run(t *task) error {
	ks := r.router.Keyspace
	if _, err := io.WriteString(r.stream, t.ID); err != nil {
		return err
	}
	err := r.write(func() error {
		ks.WhileSlotsIdle(t.Slots, func(tx *keyspace.Tx) { tx.DropSlots(t.Slots) })
		return nil
	})
	if err != nil {
		return err
	}
	in := bufio.NewReaderSize(r.stream, readSize)
	r.advance(t, receivingSnapshot)
	if err := restate(in, ks, r); err != nil {
		return err
	}
	r.advance(t, catchingUp)
	for w := (window{}); ; {
		w.bytes = slices.Grow(w.bytes, readSize)
		n, err := in.Read(w.bytes[len(w.bytes):cap(w.bytes)])
		if err != nil {
			return fmt.Errorf("lost the source: %w", err)
		}
		w.bytes = w.bytes[:len(w.bytes)+n]
		if err := w.visitWhole(r.obey); err != nil {
			return err
		}
	}
}

// obey relies on the source's sending nothing after a checkpoint until it has the answer.
func (r *receiver) obey(batch []aof.Command) error {
	last := len(batch) - 1
	if last < 0 || len(batch[last].Args) != 2 || string(batch[last].Args[0]) != checkpoint {
		return r.Apply(batch)
	}
	token, err := strconv.ParseUint(string(batch[last].Args[1]), 10, 53)
	if err == nil {
		err = r.Apply(batch[:last])
	}
	if err == nil {
		err = r.secure(keyspace.Token(token))
	}
	if err == nil {
		_, err = io.WriteString(r.stream, "\n")
	}
	return err
}

// write waits while writes are paused. On a node that has become a replica, that is until the transfer ends.
func (r *receiver) write(step func() error) (err error) {
	for r.ctx.Err() == nil {
		if r.router.Keyspace.WhileActive(func() { err = step() }) {
			return err
		}
		pace.Sleep(r.ctx, retryInterval)
	}
	return r.ctx.Err()
}

// Apply implements maker.
func (r *receiver) Apply(batch []aof.Command) error {
	if len(batch) == 0 {
		return nil
	}
	return r.store(func() error { return r.applier.Apply(batch) })
}

// FillSlot implements maker.
func (r *receiver) FillSlot(keys []keyspace.Key, fillings []keyspace.Filling) error {
	return r.store(func() error { return r.applier.FillSlot(keys, fillings) })
}

// store takes a step that adds data, and keeps the journal moving.
func (r *receiver) store(step func() error) error {
	err := r.write(func() error {
		if !r.tx.MakeRoom() {
			return errOOM
		}
		return step()
	})
	if r.router.Keyspace.Flushes() != r.flushes {
		return errFlushed
	}
	if r.pacer.Yield(); err != nil || r.router.Journal.End()-r.flushed < maxUnflushed {
		return err
	}
	before := r.flushed
	if err := r.flush(); err != nil {
		return err
	}
	return r.router.AwaitSafety(r.ctx, before)
}

func (r *receiver) flush() error {
	if r.flushed = r.router.Journal.End(); !r.applier.Flush() {
		return errDisk
	}
	return nil
}

// secure makes all that has come safe. The snapshot's keys may be old, so they go to the disk whatever appendfsync says.
// A flush after the last checkpoint is harmless: the slots are frozen by then, so it might as well have followed the grant.
func (r *receiver) secure(token keyspace.Token) error {
	ks := r.router.Keyspace
	err := r.write(func() error {
		ks.WhileSlotsIdle(slot.Set{}, func(tx *keyspace.Tx) { tx.RaiseTokens(token) })
		return nil
	})
	if err == nil {
		err = r.flush()
	}
	if err == nil && !r.synced {
		r.synced, err = true, r.host.Sync()
	}
	if err == nil {
		err = r.router.AwaitSafety(r.ctx, r.flushed)
	}
	if err == nil && ks.Flushes() != r.flushes {
		err = errFlushed
	}
	return err
}
