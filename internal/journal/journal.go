// Package journal puts the effects of all transactions in one order, and says
// how far that order is safe.
//
// Effects are deterministic Redis commands. A transaction appends its [Record]
// before it releases its keys, so if B saw A's effect, B follows A. A consumer
// takes whatever has gathered, makes it safe by its own policy, and calls
// [Journal.MarkSafe]: one write or round trip covers any number of clients.
//
// That mark is the gate. A session holds back each reply until the journal is
// safe up to the last write to the shards that its command touched. If the
// consumer fails, the gate opens all the same, so that reads go on, and whoever
// would acknowledge a write asks for its [Journal.Failure] first.
//
// Replicas get the same bytes through a [Follower], with asides such as PUBLISH
// among them that the consumer does not see. A [Keeper] makes the gate wait for them too.
package journal

import (
	"container/heap"
	"sync"
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// An Offset counts the bytes of the journal since it began.
type Offset int64

// A Journal is safe for concurrent use.
type Journal struct {
	pool      *buffer.Pool
	maxUnsafe Offset
	end       atomic.Int64
	open      atomic.Int64 // the gate
	safe      atomic.Int64 // behind the gate only after a failure
	failure   atomic.Pointer[error]
	ready     chan struct{}

	mu      sync.Mutex
	pending resp.Writer
	db      int // the database that the stream last selected
	waiters waiters
	settled Offset // how far the consumer has marked, as safe or failed
	keepers []*Keeper

	relay relay
}

// New returns an empty journal. Writers wait while more than maxUnsafe bytes are not yet safe.
func New(pool *buffer.Pool, maxUnsafe int) *Journal {
	j := &Journal{pool: pool, maxUnsafe: Offset(maxUnsafe), ready: make(chan struct{}, 1), pending: resp.NewWriter(pool), db: anyDB}
	j.relay.open(pool)
	return j
}

// Close drops what was never taken.
func (j *Journal) Close() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.pending.Truncate(0)
	for _, q := range j.relay.queues() {
		q.Truncate(0)
	}
}

// Append moves a record that is not empty to the journal, and returns the offset of its end.
func (j *Journal) Append(r *Record) Offset {
	j.mu.Lock()
	defer j.mu.Unlock()
	before := j.pending.Len()
	if r.firstDB != j.db {
		writeSelect(&j.pending, r.firstDB)
	}
	j.db = r.lastDB
	if r.commands > 1 {
		writeName(&j.pending, "MULTI", 0)
	}
	j.pending.Absorb(&r.out.Queue)
	if r.commands > 1 {
		writeName(&j.pending, "EXEC", 0)
	}
	r.commands = 0
	return Offset(j.end.Add(int64(j.pending.Len() - before)))
}

// NewQueue returns a queue to Take into, whose chunks come back to the journal.
func (j *Journal) NewQueue() buffer.Queue { return buffer.NewQueue(j.pool) }

// Rest gives back the memory that the journal holds ready.
func (j *Journal) Rest() { j.pool.Drain() }

// End returns the offset of the end of the last record.
func (j *Journal) End() Offset { return Offset(j.end.Load()) }

// Cut makes the end a place from which the journal can be read, and calls a function before anything follows it.
func (j *Journal) Cut(at func(Offset)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.db = anyDB
	at(j.End())
}

// Ready receives when somebody waits for the gate. Appending alone wakes nobody.
func (j *Journal) Ready() <-chan struct{} { return j.ready }

// Take moves the bytes appended since the last call to a queue, and returns the
// offset of their end. They are whole transactions.
func (j *Journal) Take(into *buffer.Queue) Offset {
	r := &j.relay
	r.mu.Lock()
	defer r.mu.Unlock()
	j.relayPending()
	into.Splice(&r.passed)
	r.taken.Store(int64(r.passedEnd) + r.asidesPassed.Load())
	return r.passedEnd
}

// Safe returns the offset up to which replies may leave.
func (j *Journal) Safe() Offset { return Offset(j.open.Load()) }

// Failure returns why a write that ends at an offset within Safe must not be acknowledged, or nil.
func (j *Journal) Failure(offset Offset) error {
	if offset <= Offset(j.safe.Load()) {
		return nil
	}
	return *j.failure.Load()
}

// MarkSafe opens the gate up to an offset. The calls of it and of MarkFailed take turns.
func (j *Journal) MarkSafe(offset Offset) {
	if offset > Offset(j.safe.Load()) {
		j.safe.Store(int64(offset))
		j.openTo(offset)
	}
}

// MarkFailed opens the gate up to an offset that could not be made safe.
func (j *Journal) MarkFailed(offset Offset, cause error) {
	j.failure.Store(&cause)
	j.openTo(offset)
}

func (j *Journal) openTo(offset Offset) {
	j.moveGate(func() { j.settled = max(j.settled, offset) })
}

// moveGate changes a mark, and opens the gate up to the lowest.
func (j *Journal) moveGate(change func()) {
	var wakes []func()
	j.mu.Lock()
	change()
	offset := j.settled
	for _, k := range j.keepers {
		offset = min(offset, k.mark)
	}
	j.open.Store(int64(offset))
	for len(j.waiters) > 0 && j.waiters[0].offset <= offset {
		wakes = append(wakes, heap.Pop(&j.waiters).(waiter).wake)
	}
	j.mu.Unlock()
	for _, wake := range wakes {
		wake()
	}
}

// WhenSafe calls wake, which must not block, once the journal is safe up to an offset.
func (j *Journal) WhenSafe(offset Offset, wake func()) {
	j.mu.Lock()
	if offset > j.Safe() {
		heap.Push(&j.waiters, waiter{offset, wake})
		unsettled := offset > j.settled
		j.mu.Unlock()
		if unsettled {
			j.signalReady()
		}
		return
	}
	j.mu.Unlock()
	wake()
}

func (j *Journal) signalReady() {
	select {
	case j.ready <- struct{}{}:
	default:
	}
}

// WritersNeed returns the offset that must be safe before another write starts.
func (j *Journal) WritersNeed() Offset { return j.End() - j.maxUnsafe }

type waiter struct {
	offset Offset
	wake   func()
}

// waiters is a heap, lowest offset first.
type waiters []waiter

func (w *waiters) Len() int           { return len(*w) }
func (w *waiters) Less(i, j int) bool { return (*w)[i].offset < (*w)[j].offset }
func (w *waiters) Swap(i, j int)      { (*w)[i], (*w)[j] = (*w)[j], (*w)[i] }
func (w *waiters) Push(x any)         { *w = append(*w, x.(waiter)) }

func (w *waiters) Pop() any {
	end := len(*w) - 1
	last := (*w)[end]
	(*w)[end] = waiter{}
	*w = (*w)[:end]
	return last
}
