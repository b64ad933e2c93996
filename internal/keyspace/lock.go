package keyspace

import "slices"

const (
	// maxLockedKeys is the most keys that a transaction may have without starting as a job.
	maxLockedKeys = 2048
	// maxLosses is how often a transaction backs off before it queues for its shards instead.
	maxLosses = 4
	// maxWaiterKeys is the most keys of its waiters that a write lists. It is quicker to go
	// open-ended than to list more, as when each of a queue's workers moves jobs to a list of its own.
	maxWaiterKeys = 16
)

// lockKey is lockKeys for the commonest case.
func (tx *Tx) lockKey() {
	i := tx.Keys[0].position().shard()
	s := &tx.ks.shards[i]
	s.mu.Lock()
	if len(s.jobs) > 0 || tx.Writes && len(s.waiting) > 0 {
		s.mu.Unlock()
		tx.lockKeys()
		return
	}
	tx.shards = tx.shards[:1]
	tx.shards[0] = uint8(i)
	tx.locked = true
}

// unlockKey is release for the commonest case.
func (tx *Tx) unlockKey() {
	s := &tx.ks.shards[tx.shards[0]]
	tx.locked, tx.shards = false, tx.shards[:0]
	s.mu.Unlock()
}

// lockKeys returns holding the transaction's keys and, if it writes, all that serving their waiters may need.
func (tx *Tx) lockKeys() {
	declared, mayOpen := len(tx.Keys), true
	for tx.acquire(); tx.Writes; tx.acquire() {
		others := tx.findQueues()
		if mayOpen && tx.locked && len(tx.Keys)-declared+others > maxWaiterKeys {
			tx.release()
			if mayOpen = false; tx.tryOpen() == nil {
				return
			}
			continue
		}
		if others == 0 || !tx.addWaiterKeys() {
			return
		}
		tx.release()
	}
}

func (tx *Tx) listAllShards() {
	tx.shards = tx.shards[:0]
	for i := range numShards {
		tx.shards = append(tx.shards, uint8(i))
	}
}

func (tx *Tx) listShards() {
	var listed [numShards]bool
	tx.shards = tx.shards[:0]
	for _, k := range tx.Keys {
		if i := k.position().shard(); !listed[i] {
			listed[i] = true
			tx.shards = append(tx.shards, uint8(i))
		}
	}
}

// acquire returns with the transaction's keys locked or pinned, and pinned by nobody else.
func (tx *Tx) acquire() {
	tx.lookAheadTo(tx.Keys)
	if len(tx.Keys) > maxLockedKeys {
		tx.startAsJob()
		return
	}
	tx.listShards()
	for {
		tx.lockShards()
		blocker := tx.pinnerOfKeys()
		if blocker == nil {
			return
		}
		tx.unlockShards()
		tx.await(blocker)
	}
}

func (tx *Tx) pinnerOfKeys() *job {
	for _, k := range tx.Keys {
		if j := tx.ks.shards[k.position().shard()].pinnerOf(k.position()); j != nil {
			return j
		}
	}
	return nil
}

// startAsJob pins the keys. It compares them with other jobs' while it holds no lock.
func (tx *Tx) startAsJob() {
	tx.Host.Leave()
	tx.listShards()
	own := newJob(tx.Keys, tx.Writes)
	var harmless []*job
	for {
		tx.lockShards()
		other := tx.findJob(func(j *job) bool { return !slices.Contains(harmless, j) })
		if other == nil {
			break
		}
		tx.unlockShards()
		if own.overlaps(other) {
			tx.await(other)
		}
		harmless = append(harmless, other)
	}
	tx.ks.Tick()
	tx.spent = LongJob + 1
	tx.pin(own)
}

// lockEverything takes all shards, for a transaction that is open-ended or without keys, once no job
// that it would conflict with is running. It takes nothing while it waits for one. Loosen must follow.
func (tx *Tx) lockEverything() {
	if tx.Open {
		if tx.claimEverything(); !tx.locked {
			tx.queueForShards()
		}
		return
	}
	tx.lockAllAfter(func(j *job) bool { return j.writes || tx.Writes })
}

// lockAllAfter takes all shards once there is no job that conflicts.
func (tx *Tx) lockAllAfter(conflicts func(*job) bool) {
	tx.listAllShards()
	for {
		tx.queueForShards()
		blocker := tx.findJob(conflicts)
		if blocker == nil {
			return
		}
		tx.unlockShards()
		tx.await(blocker)
	}
}

// loosen has a job go back to its pins.
func (tx *Tx) loosen() {
	if tx.job != nil {
		tx.unlockShards()
	}
}

func (tx *Tx) findJob(matches func(*job) bool) *job {
	for _, i := range tx.shards {
		for _, j := range tx.ks.shards[i].jobs {
			if matches(j) {
				return j
			}
		}
	}
	return nil
}

// lockShards takes all of the transaction's shards or none, and waits only while it holds none.
func (tx *Tx) lockShards() {
	for range maxLosses {
		tx.ks.shards[tx.shards[0]].mu.Lock()
		held := 1
		for held < len(tx.shards) && tx.ks.shards[tx.shards[held]].mu.TryLock() {
			held++
		}
		if held == len(tx.shards) {
			tx.locked = true
			return
		}
		for _, i := range tx.shards[:held] {
			tx.ks.shards[i].mu.Unlock()
		}
		tx.shards[0], tx.shards[held] = tx.shards[held], tx.shards[0]
	}
	tx.queueForShards()
}

// queueForShards waits for each shard while it holds the others. No cycle can form, since only one does so at a time.
func (tx *Tx) queueForShards() {
	tx.ks.openEnded.Lock()
	for _, i := range tx.shards {
		tx.ks.shards[i].mu.Lock()
	}
	tx.ks.openEnded.Unlock()
	tx.locked = true
}

func (tx *Tx) unlockShards() {
	for _, i := range tx.shards {
		tx.ks.shards[i].mu.Unlock()
	}
	tx.locked = false
}

func (tx *Tx) release() {
	if tx.Open {
		tx.closeOpen()
	}
	switch {
	case tx.locked:
		tx.unlockShards()
	case tx.job != nil:
		tx.unpin(tx.job)
		tx.job = nil
	}
	tx.shards, tx.ahead = tx.shards[:0], nil
}

// visit takes a shard for one step, unless the transaction holds it anyway. Depart ends the step.
func (tx *Tx) visit(shard int) {
	if !tx.locked {
		tx.visited = &tx.ks.shards[shard]
		tx.visited.mu.Lock()
	}
}

func (tx *Tx) depart() {
	if s := tx.visited; s != nil {
		tx.visited = nil
		tx.effects.saw(s)
		s.mu.Unlock()
	}
}
