package keyspace

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/radix"
	"github.com/sorrel-db/sorrel/internal/slot"
)

// A job is a transaction that holds its keys by pins instead of locks. Nobody
// else reads or changes a pinned entry, so the job needs a shard's lock only to
// use its tables. Pins go by position: they cover all databases, and the rare
// other name with the same hash.
type job struct {
	positions []position // sorted
	shards    []uint8    // those that list it, which may be more than its keys are in
	claims    *claims    // nil unless it is open-ended
	writes    bool
	done      chan struct{}
}

func newJob(keys []Key, writes bool) *job {
	j := &job{positions: make([]position, len(keys)), writes: writes, done: make(chan struct{})}
	for i, k := range keys {
		j.positions[i] = k.position()
	}
	if len(keys) < radix.MinItems {
		slices.Sort(j.positions)
	} else {
		radix.Sort(j.positions, func(p position) uint64 { return uint64(p) })
	}
	return j
}

func (j *job) pins(p position) bool {
	_, found := slices.BinarySearch(j.positions, p)
	return found || j.claims != nil && j.claims.has(p)
}

// overlaps needs no lock, and so must assume that an open-ended job will come to claim any key.
func (j *job) overlaps(other *job) bool {
	if other.claims != nil {
		return true
	}
	if len(other.positions) < len(j.positions) {
		j, other = other, j
	}
	return slices.ContainsFunc(j.positions, other.pins)
}

// mayUse reports whether the job has, or may come to have, a key in some slots.
func (j *job) mayUse(slots slot.Set) bool {
	return j.claims != nil && !slots.Empty() || slices.ContainsFunc(slots.Ranges(), func(r slot.Range) bool {
		i, _ := slices.BinarySearch(j.positions, startOfSlot(r.First))
		return i < len(j.positions) && j.positions[i].slot() <= r.Last
	})
}

// pinnerOf returns the job that has pinned a position, or nil.
func (s *shard) pinnerOf(p position) *job {
	for _, j := range s.jobs {
		if j.pins(p) {
			return j
		}
	}
	return nil
}

// pin trades the transaction's locks for pins.
func (tx *Tx) pin(j *job) {
	tx.job, j.shards = j, slices.Clone(tx.shards)
	for _, i := range tx.shards {
		s := &tx.ks.shards[i]
		s.jobs = append(s.jobs, j)
		tx.effects.saw(s)
	}
	tx.unlockShards()
}

func (tx *Tx) unpin(ended *job) {
	for _, i := range ended.shards {
		s := &tx.ks.shards[i]
		s.mu.Lock()
		s.jobs = slices.DeleteFunc(s.jobs, func(j *job) bool { return j == ended })
		s.mu.Unlock()
	}
	close(ended.done)
	if ended.claims != nil {
		ended.claims.free()
	}
}

// An Impatient [Host] may withdraw a transaction that is waiting for a job, and so holds nothing.
type Impatient interface {
	// Withdrawal returns a channel that is closed when the wait is to end, or nil if it must not.
	Withdrawal() <-chan struct{}
}

// Withdrawn is what such a wait panics with, which spares every Begin a result to check. [Tx.Abandon] must follow.
type Withdrawn struct{}

// await blocks, off the event loop, until a job has ended.
func (tx *Tx) await(j *job) {
	tx.Host.Leave()
	var withdrawal <-chan struct{}
	if host, ok := tx.Host.(Impatient); ok {
		withdrawal = host.Withdrawal()
	}
	select {
	case <-j.done:
		tx.ks.Tick()
	case <-withdrawal:
		tx.Request, tx.shards, tx.queues = Request{}, tx.shards[:0], tx.queues[:0]
		panic(Withdrawn{})
	}
}
