package journal

import "slices"

// A Keeper is a further party that must hold a write before it is safe, such as a set of replicas.
// The gate is open up to the lowest of the keepers' marks and the consumer's.
type Keeper struct {
	journal *Journal
	mark    Offset // under the journal's lock
}

// NewKeeper returns a keeper that is taken to hold all that is safe now.
func (j *Journal) NewKeeper() *Keeper {
	j.mu.Lock()
	defer j.mu.Unlock()
	k := &Keeper{journal: j, mark: j.Safe()}
	j.keepers = append(j.keepers, k)
	return k
}

// MarkSafe says that the keeper holds the journal up to an offset.
func (k *Keeper) MarkSafe(offset Offset) {
	k.journal.moveGate(func() { k.mark = max(k.mark, offset) })
}

// Close stops the gate from waiting for the keeper.
func (k *Keeper) Close() {
	j := k.journal
	j.moveGate(func() { j.keepers = slices.DeleteFunc(j.keepers, func(other *Keeper) bool { return other == k }) })
}
