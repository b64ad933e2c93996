package replication

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sorrel-db/sorrel/internal/client"
)

var errReplicaGone = errors.New("the replica has gone")

// A Stage is how far a replica has got.
type Stage uint8

// The stages.
const (
	AwaitsSnapshot Stage = iota
	GetsSnapshot
	Online
)

// A Replica is the primary's end of a link, and the [client.Feed] of that connection.
// It sends what it is lent, and then the backlog.
type Replica struct {
	node   *Node
	client *client.Client
	client.Greeting
	ward Ward
	// acks is false for one that asked with SYNC, which knows no offsets.
	acks bool

	// The node's lock guards these.
	stage         Stage
	acked, synced int64
	ackedAt       time.Time // or when it entered its stage
	hasAcked      bool
	heard         int64 // the bytes that it had sent at heardAt
	heardAt       time.Time
	overSince     time.Time // the soft limit

	streaming atomic.Bool // its output is the backlog
	caughtUp  atomic.Bool // it has been sent all of that once
	prompt    atomic.Bool
	awaited   atomic.Bool // a client waits for the next batch to be acknowledged
	fromLent  bool        // the last Output was

	mu      sync.Mutex
	cursor  *cursor
	users   int // of the cursor
	lent    [][]byte
	movedAt time.Time // when some of that was last sent, or there was none
	patient bool      // a newline would be taken as a sign of life
	drained chan struct{}
	closed  chan struct{}
}

// lend queues bytes, which must not change until they have been sent.
func (r *Replica) lend(b []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.queue(b)
}

func (r *Replica) queue(b []byte) {
	if len(r.lent) == 0 {
		r.movedAt = time.Now()
	}
	if len(b) > 0 {
		r.lent = append(r.lent, b)
		r.client.Waker.Wake()
	}
}

// announce starts the snapshot with its header.
func (r *Replica) announce(header string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.patient = false
	r.queue([]byte(header))
}

// reassure keeps a replica from timing out before its snapshot starts.
func (r *Replica) reassure() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.patient && len(r.lent) == 0 {
		r.queue([]byte{'\n'})
	}
}

// stalledFor returns how long the replica has taken none of what it was lent, and false if there is nothing.
func (r *Replica) stalledFor() (time.Duration, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return time.Since(r.movedAt), len(r.lent) > 0
}

// flush waits until what was lent is no longer in use. If the context ends, that is by dropping the replica.
func (r *Replica) flush(ctx context.Context) error {
	for {
		if _, waiting := r.stalledFor(); !waiting {
			return nil
		}
		select {
		case <-r.drained:
		case <-r.closed:
			return errReplicaGone
		case <-ctx.Done():
			r.drop()
			<-r.closed
			return ctx.Err()
		}
	}
}

func (r *Replica) drop() bool { return r.node.Clients.Kill(r.client) }

// dropFor is drop with a warning.
func (r *Replica) dropFor(cause any) {
	if r.drop() {
		r.node.Log.Warn("Dropping a replica", "replica", r.client.Addr, "cause", cause)
	}
}

// attach gives the replica its place in the backlog, and reports whether that is there. The cursor has so many further users.
func (r *Replica) attach(b *backlog, offset int64, users int) bool {
	c := b.open(offset, r.grown)
	r.mu.Lock()
	defer r.mu.Unlock()
	if c != nil {
		r.cursor, r.users = c, r.users+users
	}
	return c != nil
}

func (r *Replica) releaseCursor() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.users--; r.users == 0 && r.cursor != nil {
		r.cursor.close()
	}
}

// stream makes the backlog the output.
func (r *Replica) stream() {
	r.streaming.Store(true)
	r.client.Waker.Wake()
}

// grown lets a busy loop gather more before it writes, unless clients are waiting for the replica.
func (r *Replica) grown(lag int64) {
	switch limit := r.hardLimit(); {
	case limit > 0 && lag > limit:
		r.dropFor("it is further behind than client-output-buffer-limit allows")
	case !r.streaming.Load():
	case r.prompt.Load() || r.awaited.Swap(false):
		r.client.Waker.Wake()
	default:
		r.client.Waker.Nudge()
	}
}

// minCatchUpLimit keeps a low limit from failing each sync just as it ends.
const minCatchUpLimit = 256 << 20

// hardLimit returns how much of the backlog may wait for the replica, or 0 for any amount.
func (r *Replica) hardLimit() int64 {
	cfg := r.node.Config.Current()
	limit := cfg.ClientOutputBufferLimit.Replica.Hard
	if limit == 0 {
		return 0
	}
	if !r.caughtUp.Load() {
		limit = max(limit, minCatchUpLimit)
	}
	return max(limit, cfg.Replication.BacklogSize)
}

// Output implements [client.Feed].
func (r *Replica) Output(parts [][]byte, limit int) [][]byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch r.fromLent = len(r.lent) > 0; {
	case r.fromLent:
		return append(parts, r.lent[0][:min(limit, len(r.lent[0]))])
	case !r.streaming.Load():
		return parts
	case r.cursor.lag() <= int64(limit) && !r.caughtUp.Load():
		r.caughtUp.Store(true)
	}
	return r.cursor.front(parts, limit)
}

// Sent implements [client.Feed].
func (r *Replica) Sent(n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case n == 0:
		return
	case !r.fromLent:
		r.cursor.advance(n)
		return
	}
	r.movedAt = time.Now()
	if r.lent[0] = r.lent[0][n:]; len(r.lent[0]) > 0 {
		return
	}
	if r.lent = r.lent[1:]; len(r.lent) > 0 || r.streaming.Load() {
		r.client.Waker.Wake()
		return
	}
	select {
	case r.drained <- struct{}{}:
	default:
	}
}

// Close implements [client.Feed].
func (r *Replica) Close() {
	r.node.remove(r)
	close(r.closed)
	r.releaseCursor()
}
