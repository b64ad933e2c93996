package keyspace

import (
	"bytes"
	"sync"
	"time"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/deadline"
	"github.com/sorrel-db/sorrel/internal/latency"
	"github.com/sorrel-db/sorrel/internal/mem"
)

// These bound how long the sweeper holds a shard.
const (
	rangesPerVisit = 16
	partsPerStep   = 256
)

// The sweeper removes keys when they expire, whether or not anybody reads them.
//
// Each part, rack and database and the sweeper itself has a due time. A writer
// lowers them in that order. The sweeper resets them in the opposite order, then
// lowers each to what it finds beneath, so no deadline slips between the two.
type sweeper struct {
	due dueTime

	alarmMu sync.Mutex
	alarm   clock.Alarm

	mu      sync.Mutex // held during a sweep
	tx      *Tx        // nil once stopped
	paused  bool
	victims []victim
	partial []Key // those in which only parts have expired
}

// A victim is an entry that has expired.
type victim struct {
	pos position
	ref mem.Ref
}

func (s *sweeper) start(ks *Keyspace) {
	s.due.set(deadline.Never)
	s.tx = ks.NewTx(buffer.NewPool(ks.heap))
	s.tx.Host, s.tx.sweeps = background{}, true
	s.alarm = ks.clock.NewAlarm(s.sweep)
}

func (s *sweeper) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.alarm.Stop()
	s.tx = nil
}

// wakeAfter asks for a sweep as soon as a deadline has passed.
func (s *sweeper) wakeAfter(at clock.Time) {
	if s.due.lower(at) {
		s.setAlarm()
	}
}

func (s *sweeper) setAlarm() {
	s.alarmMu.Lock()
	defer s.alarmMu.Unlock()
	if due := s.due.get(); due != deadline.Never {
		s.alarm.Set(time.UnixMilli(int64(due + 1)))
	}
}

// sweep goes round the shards until nothing is due.
func (s *sweeper) sweep() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tx == nil || s.paused || s.tx.ks.passive.Load() {
		return
	}
	defer s.tx.Drain()
	defer s.tx.ks.noteLatency(latency.ExpireCycle, clock.Mark())
	if !mem.Try(s.sweepUntilDone) {
		s.retryLater()
	}
}

// retryLater follows a sweep that ran out of memory, and may have left due times too late.
func (s *sweeper) retryLater() {
	const pause = 1000 // milliseconds
	s.tx.abandonChore()
	s.partial, s.tx.Keys = s.partial[:0], nil
	ks := s.tx.ks
	for i := range ks.dbs {
		if d := ks.dbs[i].Load(); d != nil {
			d.due.lower(0)
		}
	}
	s.wakeAfter(ks.Tick() + pause)
}

func (s *sweeper) sweepUntilDone() {
	for ks := s.tx.ks; !ks.held.Load(); {
		s.due.set(deadline.Never)
		tick := ks.Tick()
		now, next := ks.oldestInstant(tick), deadline.Never
		for i := range ks.dbs {
			if d := ks.dbs[i].Load(); d != nil {
				next = min(next, s.sweepDatabase(d, now))
			}
		}
		if ks.journal != nil {
			ks.journal.Hurry() // no reply waits for these deletions
		}
		if next >= now {
			s.wakeAfter(max(next, tick))
			return
		}
		s.due.lower(next) // for the end of a hold, if one stops the sweep here
	}
}

// sweepDatabase visits each shard that is due once, and returns when the database is next due.
func (s *sweeper) sweepDatabase(d *database, now clock.Time) clock.Time {
	if d.due.get() < now {
		d.due.set(deadline.Never)
		for shard := range numShards {
			due := d.dueIn(shard)
			if due.get() < now {
				s.sweepShard(d, shard, now)
				s.sweepPartial()
			}
			d.due.lower(due.get())
		}
	}
	return d.due.get()
}

func (s *sweeper) sweepShard(d *database, shard int, now clock.Time) {
	tx := s.tx
	// Whoever queues for all the shards would otherwise trail the sweeper, and wait at each.
	tx.ks.openEnded.Lock()
	tx.visit(shard)
	now = tx.ks.oldestInstant(now)
	tx.ks.openEnded.Unlock()
	defer tx.depart()
	if d.index == retired {
		d.dueIn(shard).set(deadline.Never)
		return
	}
	next, ranges := deadline.Never, rangesPerVisit
	for start := range tx.shownParts(d, shard) {
		due := &d.part(start).due
		if due.get() < now && ranges > 0 {
			ranges = s.sweepPart(d, start, now, ranges)
		}
		next = min(next, due.get())
	}
	d.dueIn(shard).set(next)
	tx.tellNewsOfVisit()
}

// sweepPart looks through some ranges at most, and returns how many of them it did not need.
func (s *sweeper) sweepPart(d *database, start position, now clock.Time, ranges int) int {
	tx, e, p := s.tx, &s.tx.found, d.part(start)
	for ; ranges > 0 && p.deadlines.Earliest(tx.heap) < now; ranges-- {
		r := p.deadlines.EarliestRange(tx.heap)
		var earliest clock.Time
		earliest, s.victims = tx.survey(p, start, r, now, s.victims[:0])
		p.deadlines.Set(tx.heap, r, earliest)
		for _, v := range s.victims {
			if e.load(tx.heap, v.ref); e.expiredAt(now) {
				tx.expire(d, v.pos, e)
			} else {
				s.partial = append(s.partial, Key{bytes.Clone(e.name()), uint64(v.pos)}.In(d.index))
			}
		}
	}
	p.due.set(p.deadlines.Earliest(tx.heap))
	return ranges
}

// sweepPartial lets a look at each key remove some of its expired parts. If more are left,
// or a job has taken the key, it stays due: to wait for the job would make all other keys late.
func (s *sweeper) sweepPartial() {
	for i := range s.partial {
		s.tx.Keys = s.partial[i : i+1]
		if s.tx.tryBegin() {
			s.tx.find(s.partial[i])
		}
		s.tx.End()
	}
	s.partial, s.tx.Keys = s.partial[:0], nil
}

func (ks *Keyspace) noteLatency(event latency.Event, started clock.Instant) {
	ks.latency.Note(event, started.Elapsed())
}

// background is the Host of a goroutine that nobody waits on.
type background struct{}

func (background) Leave() {}
