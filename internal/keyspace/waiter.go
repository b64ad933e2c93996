package keyspace

import (
	"bytes"
	"slices"
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/journal"
)

// A Waiter is a command that waits for a write to one of its keys. It has no
// goroutine: the transaction that makes the write serves it, first come first
// served, before anybody else can see the keys. All its fields must outlive the request.
type Waiter struct {
	Request
	// Client is whom its changes are by.
	Client int64
	// Watched is how many of the Keys it waits on. It may use the rest when it is served.
	Watched int
	// ServeMissing asks for Serve to be called even if the key does not exist.
	ServeMissing bool
	Line         Line
	// Serve runs the command on Keys[key], and reports whether that ended the wait.
	Serve func(tx *Tx, key int) bool
	// Wake is called when the wait has ended, or when the owner should call Retry. It must not block.
	Wake func()
	// Needs is how far the journal must be safe for the reply, once the waiter is Served.
	Needs journal.Offset

	state  atomic.Int32
	poked  atomic.Bool
	places []place
}

// The states of a Waiter.
const (
	waiting int32 = iota
	claimed       // a transaction is serving it
	served
	cancelled
)

// Served reports whether the wait has ended with a reply.
func (w *Waiter) Served() bool { return w.state.Load() == served }

// Cancel ends the wait without a reply, and reports whether it could. If not,
// the wait has ended already, or is being served and will be woken.
func (w *Waiter) Cancel() bool {
	if w.state.CompareAndSwap(waiting, cancelled) {
		return true
	}
	w.poked.Store(true)
	return w.state.CompareAndSwap(waiting, cancelled)
}

// NeedsRetry reports whether a write may have passed the waiter by since the last call.
func (w *Waiter) NeedsRetry() bool { return w.state.Load() == waiting && w.poked.Swap(false) }

// Poke has the waiter's owner call Retry.
func (w *Waiter) Poke() {
	w.poked.Store(true)
	w.Wake()
}

// claim reports whether the caller may serve the waiter. If another is doing so, that one will wake it.
func (w *Waiter) claim() bool {
	if w.state.CompareAndSwap(waiting, claimed) {
		return true
	}
	w.poked.Store(true)
	return w.state.CompareAndSwap(waiting, claimed)
}

func (w *Waiter) unclaim() {
	if w.state.Store(waiting); w.poked.Load() {
		w.Wake()
	}
}

// A queue is the waiters on one key, oldest first. Its shard guards it.
type queue struct {
	key          Key // in its database
	first, last  *place
	serveMissing int
	line         Line             // that of all the waiters that it has had
	others       map[position]int // how many of its waiters may use each further position
}

// A place is a waiter's link in one queue.
type place struct {
	waiter     *Waiter
	key        int
	queue      *queue // nil once it has left
	prev, next *place
}

// Enqueue makes a command wait, behind those that already do. The transaction holds its keys.
func (tx *Tx) Enqueue(w *Waiter) {
	w.places = make([]place, w.Watched)
	for i, k := range w.Keys[:w.Watched] {
		tx.visit(k.position().shard())
		tx.ks.shards[k.position().shard()].queueOf(k.In(w.DB)).add(&w.places[i], w, i)
		tx.depart()
	}
}

// Withdraw takes a waiter whose wait has ended out of its queues, in the
// background if they are many. Its owner calls it once, outside any transaction.
func (ks *Keyspace) Withdraw(w *Waiter) {
	ks.tidy(len(w.places), func(i int) position { return w.Keys[i].position() }, func(i int, s *shard) { s.giveUp(&w.places[i]) })
}

// tidy takes n steps, each under the lock of a position's shard, in the background if they are many.
func (ks *Keyspace) tidy(n int, at func(i int) position, step func(i int, s *shard)) {
	steps := func() {
		for i := range n {
			s := &ks.shards[at(i).shard()]
			s.mu.Lock()
			step(i, s)
			s.mu.Unlock()
		}
	}
	if n > maxLockedKeys {
		ks.background.Go(steps)
	} else {
		steps()
	}
}

// Retry serves the queues of a waiter that NeedsRetry, in a transaction of its own.
func (tx *Tx) Retry(w *Waiter) {
	tx.Request = w.Request
	tx.Writes = true
	tx.Begin()
	tx.stirred = true
	tx.End()
}

func (s *shard) findQueue(k Key) *queue {
	for _, q := range s.waiting[k.position()] {
		if q.key.id == k.id && bytes.Equal(q.key.Name, k.Name) {
			return q
		}
	}
	return nil
}

func (s *shard) queueOf(k Key) *queue {
	if q := s.findQueue(k); q != nil {
		return q
	}
	if s.waiting == nil {
		s.waiting = map[position][]*queue{}
	}
	q := &queue{key: k}
	s.waiting[k.position()] = append(s.waiting[k.position()], q)
	return q
}

func (q *queue) add(p *place, w *Waiter, key int) {
	*p = place{waiter: w, key: key, queue: q, prev: q.last}
	if q.last == nil {
		q.first, q.line = p, w.Line
	} else {
		q.last.next = p
	}
	if q.line != w.Line {
		q.line = NoLine
	}
	q.last = p
	q.tally(w, +1)
}

func (q *queue) tally(w *Waiter, change int) {
	if w.ServeMissing {
		q.serveMissing += change
	}
	for _, k := range w.Keys[w.Watched:] {
		if q.others == nil {
			q.others = map[position]int{}
		}
		if q.others[k.position()] += change; q.others[k.position()] == 0 {
			delete(q.others, k.position())
		}
	}
}

// leave keeps the place's next, so that a job that is going down the queue can carry on from it.
func (s *shard) leave(p *place) {
	q := p.queue
	if q == nil {
		return
	}
	p.queue = nil
	q.tally(p.waiter, -1)
	if p.prev == nil {
		q.first = p.next
	} else {
		p.prev.next = p.next
	}
	if p.next == nil {
		q.last = p.prev
	} else {
		p.next.prev = p.prev
	}
	if pos := q.key.position(); q.first == nil {
		if s.waiting[pos] = slices.DeleteFunc(s.waiting[pos], func(other *queue) bool { return other == q }); len(s.waiting[pos]) == 0 {
			delete(s.waiting, pos)
		}
	}
}

// pokeWaiters is for a key that has expired. Whoever noticed may not be able to serve anybody, so they retry.
func (s *shard) pokeWaiters(pos position) {
	for _, q := range s.waiting[pos] {
		for p := q.first; p != nil && q.serveMissing > 0; p = p.next {
			if p.waiter.Poke(); q.line != NoLine {
				break
			}
		}
	}
}

// Interest counts the keys that clients are waiting on or watching.
type Interest struct {
	// Blocking keys have a waiter. Those that are OnMissing have one that must hear if the key goes.
	Blocking, OnMissing int
	// Watched counts a name once, even if it is watched in several databases.
	Watched int
}

// Interest goes shard by shard. The transaction holds none.
func (tx *Tx) Interest() (total Interest) {
	for i := range tx.ks.shards {
		s, before := &tx.ks.shards[i], total.Blocking
		s.mu.Lock()
		total.Watched += len(s.watches)
		for _, queues := range s.waiting {
			for _, q := range queues {
				total.Blocking++
				total.OnMissing += min(q.serveMissing, 1)
			}
		}
		s.mu.Unlock()
		tx.Spend((total.Blocking - before) * keyCost)
	}
	return total
}
