package journal

import "slices"

// A Keeper is a further party that must hold a write before it is safe, such as a set of replicas.
// The gate is open up to the lowest of the keepers' marks and the consumer's.
type Keeper struct {
	journal *Journal
	// The journal's lock guards these.
	mark    Offset
	batches []Position // the ends of those that were relayed, beyond the mark
}

// NewKeeper returns a keeper that is taken to hold all that is safe now.
func (j *Journal) NewKeeper() *Keeper {
	j.mu.Lock()
	defer j.mu.Unlock()
	k := &Keeper{journal: j, mark: j.Safe()}
	j.keepers = append(j.keepers, k)
	return k
}

// MarkRelayed says that the keeper holds so many bytes of what the journal's follower has got.
func (k *Keeper) MarkRelayed(relayed int64) {
	k.journal.moveGate(func() {
		held := 0
		for ; held < len(k.batches) && k.batches[held].Relayed <= relayed; held++ {
			k.mark = k.batches[held].Journal
		}
		k.batches = slices.Delete(k.batches, 0, held)
	})
}

// noteBatch runs before the follower gets the batch that ends at a position.
func (k *Keeper) noteBatch(end Position) {
	if n := len(k.batches); end.Journal > k.mark && (n == 0 || end.Journal > k.batches[n-1].Journal) {
		k.batches = append(k.batches, end)
	}
}

// Close stops the gate from waiting for the keeper.
func (k *Keeper) Close() {
	j := k.journal
	j.moveGate(func() { j.keepers = slices.DeleteFunc(j.keepers, func(other *Keeper) bool { return other == k }) })
}
