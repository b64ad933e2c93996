package server

import (
	"sync"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/stats"
)

// A lane lends its sessions what they need only during a turn, so that an idle
// connection costs little and the few things in use stay in the processor's cache.
type lane struct {
	server  *command.Server
	stats   *stats.Lane
	buffers *buffer.Pool
	calls   spares[command.Call]
	batches spares[batch]
	turns   turns

	received int64 // as of the last rest
}

const (
	// A lane needs a second call, with its Tx, only while a turn has left the loop.
	maxSpareCalls   = 2
	maxSpareBatches = 32
)

func newLane(server *command.Server, index int) *lane {
	l := &lane{server: server, stats: server.Stats.Lane(index), buffers: buffer.NewPool(server.Heap)}
	l.turns.current.Store(new(cohort))
	return l
}

func (l *lane) takeCall() *command.Call {
	if call := l.calls.take(); call != nil {
		return call
	}
	return &command.Call{Server: l.server, Tx: l.server.Keyspace.NewTx(l.buffers), Recorder: l.stats.NewRecorder()}
}

func (l *lane) returnCall(call *command.Call) {
	call.Args, call.Keys, call.Tx.Args, call.Tx.Keys = nil, nil, nil, nil
	if !l.calls.keep(call, maxSpareCalls) {
		call.Tx.Drain()
	}
}

func (l *lane) takeBatch() *batch {
	if b := l.batches.take(); b != nil {
		return b
	}
	return new(batch)
}

func (l *lane) returnBatch(b *batch) {
	if !b.isBloated() {
		l.batches.keep(b, maxSpareBatches)
	}
}

// rest gives back the memory that a lane holds ready, if it has had no input since the last call.
func (l *lane) rest() {
	received := l.stats.Get(stats.BytesIn)
	if received == l.received {
		l.buffers.Drain()
		for call := l.calls.take(); call != nil; call = l.calls.take() {
			call.Tx.Drain()
		}
	}
	l.received = received
}

// spares is a stack that is safe for concurrent use. Unlike a sync.Pool, it drops nothing unannounced.
type spares[T any] struct {
	mu    sync.Mutex
	items []*T
}

func (s *spares[T]) take() (item *T) {
	s.mu.Lock()
	if last := len(s.items) - 1; last >= 0 {
		item, s.items[last] = s.items[last], nil
		s.items = s.items[:last]
	}
	s.mu.Unlock()
	return item
}

func (s *spares[T]) keep(item *T, limit int) bool {
	s.mu.Lock()
	kept := len(s.items) < limit
	if kept {
		s.items = append(s.items, item)
	}
	s.mu.Unlock()
	return kept
}
