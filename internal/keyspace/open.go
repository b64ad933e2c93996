package keyspace

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/mem"
)

// An open-ended transaction takes keys as it meets them, and so must wait while
// it holds others. No cycle can form, since only one runs at a time and nobody
// else waits that way. While it holds locks it also holds Keyspace.openEnded,
// which is short enough for an event loop to wait on. As a job it is Keyspace.roaming.
type openness struct {
	held     [numShards]bool // which shards are in Tx.shards
	holdsAll bool            // it has claimed every key there is or could be
	unlisted int             // how many claims are not in Tx.Keys
	claimed  []Key           // room for Tx.Keys, which lists positions only
	widened  []Key           // room for Tx.Keys after Widen
}

// Restart starts the transaction again for another request. It must not have read or changed anything.
func (tx *Tx) Restart(r Request) {
	tx.release()
	tx.queues, tx.Request = tx.queues[:0], r
	tx.Begin()
}

// Widen adds a key to those that the transaction declared, if it can do so without waiting. If it
// reports false, Restart must follow. The key is only held: waiters on it are not served.
func (tx *Tx) Widen(k Key) bool {
	if tx.Open || !tx.locked || len(tx.Keys) >= maxLockedKeys {
		return false
	}
	i := k.position().shard()
	s := &tx.ks.shards[i]
	if !slices.Contains(tx.shards, uint8(i)) {
		if !s.mu.TryLock() {
			return false
		}
		tx.shards = append(tx.shards, uint8(i))
	}
	tx.widened = append(append(tx.widened[:0], tx.Keys...), k)
	tx.Keys = tx.widened
	return s.pinnerOf(k.position()) == nil
}

// Roam makes the transaction open-ended. Unless it is already, it must not have read or changed anything.
func (tx *Tx) Roam() {
	if r := tx.Request; !r.Open {
		r.Open = true
		tx.Restart(r)
	}
}

// Claim precedes a command's use of keys. Unless the transaction is open-ended, it must have declared them.
func (tx *Tx) Claim(keys []Key) {
	tx.lookAheadTo(keys)
	switch {
	case tx.Open:
		for _, k := range keys {
			tx.claim(k.position())
		}
	case mem.Checked:
		tx.checkDeclared(keys)
	}
}

func (tx *Tx) checkDeclared(keys []Key) {
	declared := newJob(tx.Keys, false)
	if slices.ContainsFunc(keys, func(k Key) bool { return !declared.pins(k.position()) }) {
		panic("keyspace: a transaction used a key that it had not declared")
	}
}

func (tx *Tx) beginOpen() {
	for blocker := tx.tryOpen(); blocker != nil; blocker = tx.tryOpen() {
		tx.await(blocker)
	}
}

// tryOpen takes the declared keys, or holds nothing and returns a job that is in the way.
func (tx *Tx) tryOpen() *job {
	tx.ks.openEnded.Lock()
	if blocker := tx.ks.roaming.Load(); blocker != nil {
		tx.ks.openEnded.Unlock()
		return blocker
	}
	request := tx.Request
	first := request.Keys[:min(len(request.Keys), maxLockedKeys)]
	tx.Open, tx.locked, tx.Keys = true, true, tx.claimed[:0]
	for _, k := range first {
		if blocker := tx.lockMore(k.position()); blocker != nil {
			tx.release()
			tx.Request = request
			return blocker
		}
	}
	tx.Claim(request.Keys[len(first):])
	tx.lookAheadTo(request.Keys)
	return nil
}

func (tx *Tx) claim(pos position) {
	if tx.Spend(keyCost); tx.holdsAll {
		return
	}
	if tx.locked {
		if tx.lockMore(pos) == nil {
			return
		}
		tx.StepAside()
	}
	for blocker := tx.pinMore(pos); blocker != nil; blocker = tx.pinMore(pos) {
		<-blocker.done
	}
}

// lockMore adds a position, unless it returns the job that has pinned it.
func (tx *Tx) lockMore(pos position) *job {
	s := tx.lockShard(pos.shard())
	if blocker := s.pinnerOf(pos); blocker != nil {
		return blocker
	}
	// A script mostly uses a key again soon.
	if last := len(tx.Keys) - 1; last < 0 || tx.Keys[last].position() != pos {
		tx.Keys = append(tx.Keys, Key{id: uint64(pos)})
	}
	return nil
}

func (tx *Tx) lockShard(i int) *shard {
	s := &tx.ks.shards[i]
	if !tx.held[i] {
		s.mu.Lock()
		tx.held[i], tx.shards = true, append(tx.shards, uint8(i))
	}
	return s
}

// pinMore is lockMore for a job.
func (tx *Tx) pinMore(pos position) *job {
	tx.visit(pos.shard())
	defer tx.depart()
	switch pinner := tx.visited.pinnerOf(pos); pinner {
	case nil:
		tx.enterShard(pos.shard())
		tx.job.claims.add(pos)
		if tx.Writes { // only a writer serves the waiters on its keys
			tx.Keys = append(tx.Keys, Key{id: uint64(pos)})
		} else {
			tx.unlisted++
		}
	case tx.job:
	default:
		return pinner
	}
	return nil
}

// enterShard lists the transaction's job in a shard that the caller has locked.
func (tx *Tx) enterShard(i int) {
	if !tx.held[i] {
		s := &tx.ks.shards[i]
		tx.held[i], tx.shards = true, append(tx.shards, uint8(i))
		s.jobs, tx.job.shards = append(s.jobs, tx.job), append(tx.job.shards, uint8(i))
	}
}

// claimEverything waits for all other jobs. Meanwhile it holds no more than it did.
func (tx *Tx) claimEverything() {
	if tx.locked && !tx.holdsAll {
		for i := range numShards {
			tx.lockShard(i)
		}
		if tx.holdsAll = tx.findJob(func(*job) bool { return true }) == nil; !tx.holdsAll {
			tx.StepAside()
		}
	}
	for !tx.holdsAll {
		tx.ks.openEnded.Lock()
		for i := range numShards {
			tx.ks.shards[i].mu.Lock()
			tx.enterShard(i)
		}
		tx.ks.openEnded.Unlock()
		other := tx.findJob(func(j *job) bool { return j != tx.job })
		tx.holdsAll, tx.job.claims.all = other == nil, other == nil
		if tx.unlockShards(); other != nil {
			<-other.done
		}
	}
}

// pinOpen is pin for an open-ended transaction.
func (tx *Tx) pinOpen() {
	j := newJob(tx.Keys, tx.Writes)
	j.claims = &claims{cache: tx.cache, all: tx.holdsAll, instant: tx.now}
	tx.ks.roaming.Store(j)
	tx.pin(j)
	tx.ks.openEnded.Unlock()
}

// oldestInstant is now, unless an open-ended job has an earlier reading of the clock.
// It may yet claim any key that was live then, so the sweeper must leave those.
func (ks *Keyspace) oldestInstant(now clock.Time) clock.Time {
	if j := ks.roaming.Load(); j != nil {
		return min(now, j.claims.instant)
	}
	return now
}

// closeOpen comes before an open-ended transaction lets go of its keys.
func (tx *Tx) closeOpen() {
	if tx.job == nil {
		tx.ks.openEnded.Unlock()
	} else {
		tx.ks.roaming.Store(nil)
	}
	for _, i := range tx.shards {
		tx.held[i] = false
	}
	if cap(tx.Keys) <= maxLockedKeys {
		tx.claimed = tx.Keys
	}
	tx.Open, tx.holdsAll, tx.unlisted = false, false, 0
}
