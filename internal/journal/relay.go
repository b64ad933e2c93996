package journal

import (
	"sync"
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/buffer"
)

// A Follower gets a copy of the journal, with the asides in their places. Its calls take turns, and must not block.
type Follower interface {
	// Append is lent the next bytes.
	Append(b []byte)
	// Appended ends a batch of whole transactions.
	Appended()
}

// A Position is one instant in both the journal and what its follower gets.
type Position struct {
	Journal Offset
	// Relayed counts the bytes since Follow, asides included.
	Relayed int64
}

// A relay copies the journal to its follower a batch at a time, so that an append costs no more for there being one.
type relay struct {
	mu       sync.Mutex // taken before the journal's
	follower Follower
	tap      func(b []byte)
	on       atomic.Bool
	// taken is the journal's end and the asides' total as of the last Take, and asidesPassed that total as of the last pass.
	taken, asidesPassed atomic.Int64

	batch, batchAsides buffer.Queue
	batchMarks         []mark
	parts, asideParts  [][]byte
	passed             buffer.Queue // waits for Take
	passedEnd          Offset

	// The journal's lock guards these.
	asides      buffer.Queue
	marks       []mark
	asidesTotal atomic.Int64
	origin      int64 // what the end and asidesTotal added up to at Follow
	trailer     []byte
}

// A mark is the place of an aside.
type mark struct {
	at   Offset
	size int
}

func (r *relay) open(pool *buffer.Pool) {
	for _, q := range r.queues() {
		*q = buffer.NewQueue(pool)
	}
}

func (r *relay) queues() []*buffer.Queue {
	return []*buffer.Queue{&r.batch, &r.batchAsides, &r.passed, &r.asides}
}

// Follow gives a follower all that is appended from now on, starting with a SELECT.
// The last one, if any, first gets what it lacks. With nil, nobody follows.
func (j *Journal) Follow(f Follower) {
	r := &j.relay
	r.mu.Lock()
	defer r.mu.Unlock()
	j.mu.Lock()
	end := j.gather()
	j.db, r.origin = anyDB, int64(end)+r.asidesTotal.Load()
	r.on.Store(f != nil)
	j.mu.Unlock()
	r.pass(end)
	r.follower = f
}

// Tap lends a function all that is appended from now on, without the asides, as it is relayed.
// The function must not block. With nil, nothing taps the journal.
func (j *Journal) Tap(tap func(b []byte)) {
	j.relay.mu.Lock()
	defer j.relay.mu.Unlock()
	j.relayPending()
	j.relay.tap = tap
}

// IsFollowed reports whether there is anybody to get an aside.
func (j *Journal) IsFollowed() bool { return j.relay.on.Load() }

// Aside adds a command for the follower only, such as a PING.
func (j *Journal) Aside(command []byte) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.addAside(command)
}

func (j *Journal) addAside(command []byte) {
	if j.IsFollowed() {
		j.relay.asides.Append(command)
		j.markAside(len(command))
	}
}

// AppendAside is Aside for the commands of a record, which it empties. They name no database.
func (j *Journal) AppendAside(r *Record) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.IsFollowed() {
		j.markAside(r.out.Len())
		j.relay.asides.Absorb(&r.out.Queue)
	}
	r.Reset()
}

func (j *Journal) markAside(size int) {
	j.relay.marks = append(j.relay.marks, mark{j.End(), size})
	j.relay.asidesTotal.Add(int64(size))
}

// SetTrailer has an aside end every batch that holds a write, in the same copy. Nil turns that off.
func (j *Journal) SetTrailer(command []byte) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.relay.trailer = command
}

// Position returns the end. What follows it starts with a SELECT if cut is set, so that it can be read from there.
func (j *Journal) Position(cut bool) Position {
	j.mu.Lock()
	defer j.mu.Unlock()
	if cut {
		j.db = anyDB
	}
	return j.position()
}

func (j *Journal) position() Position {
	return Position{j.End(), int64(j.End()) + j.relay.asidesTotal.Load() - j.relay.origin}
}

// Untaken returns how many bytes the next Take would move or relay.
func (j *Journal) Untaken() int64 {
	return int64(j.End()) + j.relay.asidesTotal.Load() - j.relay.taken.Load()
}

// HasAsides reports whether some have yet to be relayed. No reply waits for them, so their writer should call Hurry.
func (j *Journal) HasAsides() bool { return j.relay.asidesTotal.Load() != j.relay.asidesPassed.Load() }

// Hurry has the consumer take what has gathered, if a follower is waiting for it.
func (j *Journal) Hurry() {
	if j.IsFollowed() {
		j.signalReady()
	}
}

// Relay brings the follower up to date, without waiting for the consumer. Take does that too.
func (j *Journal) Relay() {
	j.relay.mu.Lock()
	defer j.relay.mu.Unlock()
	j.relayPending()
}

func (j *Journal) relayPending() {
	j.mu.Lock()
	end := j.gather()
	j.mu.Unlock()
	j.relay.pass(end)
}

// gather makes a batch of what is pending, and returns its end. The caller holds both locks.
func (j *Journal) gather() Offset {
	r := &j.relay
	if r.trailer != nil && j.pending.Len() > 0 {
		j.addAside(r.trailer)
	}
	r.batch.Splice(&j.pending.Queue)
	if len(r.marks) > 0 {
		r.batchAsides.Splice(&r.asides)
		r.batchMarks, r.marks = r.marks, r.batchMarks[:0]
		r.asidesPassed.Store(r.asidesTotal.Load())
	}
	if j.IsFollowed() {
		for _, k := range j.keepers {
			k.noteBatch(j.position())
		}
	}
	return j.End()
}

// pass copies the batch to the follower, and keeps it for Take.
func (r *relay) pass(end Offset) {
	if r.follower != nil && r.batch.Len()+len(r.batchMarks) > 0 {
		r.parts = r.batch.Front(r.parts[:0], r.batch.Len())
		r.asideParts = r.batchAsides.Front(r.asideParts[:0], r.batchAsides.Len())
		parts, asides, at := r.parts, r.asideParts, r.passedEnd
		for _, m := range r.batchMarks {
			parts, at = r.copy(parts, int(m.at-at)), m.at
			asides = r.copy(asides, m.size)
		}
		r.copy(parts, int(end-at))
		r.follower.Appended()
	}
	if r.tap != nil {
		r.parts = r.batch.Front(r.parts[:0], r.batch.Len())
		for _, part := range r.parts {
			r.tap(part)
		}
	}
	r.batchAsides.Truncate(0)
	r.passed.Splice(&r.batch)
	r.batchMarks, r.passedEnd = r.batchMarks[:0], end
}

// copy gives the follower the first bytes of some parts, and returns the rest.
func (r *relay) copy(parts [][]byte, size int) [][]byte {
	for size > 0 {
		n := min(size, len(parts[0]))
		r.follower.Append(parts[0][:n])
		if parts[0], size = parts[0][n:], size-n; len(parts[0]) == 0 {
			parts = parts[1:]
		}
	}
	return parts
}
