package keyspace

import (
	"github.com/sorrel-db/sorrel/internal/journal"
)

// A Listener hears of changes once they are journalled, and before anybody else can
// see them. It is called under locks, so it must be quick and must not use the keyspace.
// Nothing that it sends may leave before the journal is safe up to needs.
type Listener interface {
	// Changed may keep no part of the changes.
	Changed(changes []Change, needs journal.Offset)
	// Flushed says that at least one database was emptied, or swapped for another.
	Flushed(needs journal.Offset)
}

// A Change says that a key is no longer what it was.
type Change struct {
	Name []byte
	By   int64 // the [Tx.Client] that changed it, or 0 if time did
}

// Listen sets the one listener, or removes it if given nil. It hears of all changes to keys that are locked from now on.
func (ks *Keyspace) Listen(l Listener) {
	var next *Listener
	if l != nil {
		next = new(l)
		ks.observers.Add(1)
	}
	if ks.listener.Swap(next) != nil {
		ks.observers.Add(-1)
	}
}

// Changes returns how many changes to keys there have been, as far as they have been tallied.
func (ks *Keyspace) Changes() int64 { return ks.changes.Load() }

// TallyChanges adds the Tx's changes to the keyspace's count, which is too contended to do for each.
func (tx *Tx) TallyChanges() {
	if tx.changes != 0 {
		tx.ks.changes.Add(tx.changes)
		tx.changes = 0
	}
}

// CountMove makes the edits of two different keys count as one change, as a move does in Redis.
func (tx *Tx) CountMove() { tx.changes-- }

// news is what a transaction has to tell once it is journalled.
type news struct {
	changes      int64
	hasNews      bool
	flushed      bool
	changedNames []byte
	changedKeys  []Change
	actions      []action
}

type action struct {
	after int // so many changed keys
	run   func(needs journal.Offset)
}

// HasUntoldChanges reports whether the listener has yet to hear of a key that the transaction has changed.
func (tx *Tx) HasUntoldChanges() bool { return len(tx.changedKeys) > 0 }

// AtCommit calls an action, as it would a [Listener], when the transaction's changes have been journalled.
// Actions and changed keys come in the order in which they were made.
func (tx *Tx) AtCommit(run func(needs journal.Offset)) {
	tx.actions, tx.hasNews = append(tx.actions, action{len(tx.changedKeys), run}), true
}

// changed must follow each change that a command makes to a key.
func (tx *Tx) changed(k Key) {
	if tx.changes++; tx.ks.observers.Load() != 0 {
		tx.observe(k)
	}
}

// Edited follows [Tx.EditString] if the string is no longer what it was.
func (tx *Tx) Edited(k Key) { tx.changed(k) }

// Signal tells those who watch or track a key that it has been modified. Every write
// does that by itself, but for [Tx.EditString] and [Tx.EditQuietly].
func (tx *Tx) Signal(k Key) {
	if tx.ks.observers.Load() != 0 {
		tx.observe(k)
	}
}

func (tx *Tx) observe(k Key) {
	if tx.usage.Ranking == LeastRecentlyModified {
		if e := tx.find(k); e.exists() {
			e.setUsage(tx.usage.first(tx.now))
		}
	}
	tx.visit(k.position().shard())
	tx.noteChange(tx.dbOf(k), k.position(), k.Name, tx.Client)
	tx.depart()
}

// noteChange is for a caller that holds the shard.
func (tx *Tx) noteChange(db int, pos position, name []byte, by int64) {
	tx.ks.breakWatches(db, pos, name)
	if n := &tx.news; tx.ks.listener.Load() != nil && !tx.ks.hides(pos) {
		n.changedNames = append(n.changedNames, name...)
		n.changedKeys, n.hasNews = append(n.changedKeys, Change{n.changedNames[len(n.changedNames)-len(name):], by}), true
	}
}

// tellNewsOfVisit is tellNews for changes that were made under the one shard that is held, outside any transaction.
func (tx *Tx) tellNewsOfVisit() {
	if tx.hasNews {
		tx.effects.saw(tx.visited)
		tx.tellNews()
	}
}

// tellNews runs while the changed keys are still held.
func (tx *Tx) tellNews() {
	n, needs := &tx.news, tx.effects.needs
	l, told := tx.ks.listener.Load(), 0
	tellUpTo := func(end int) {
		if l != nil && told < end {
			(*l).Changed(n.changedKeys[told:end], needs)
		}
		told = end
	}
	for _, action := range n.actions {
		tellUpTo(action.after)
		action.run(needs)
	}
	if tellUpTo(len(n.changedKeys)); l != nil && n.flushed {
		(*l).Flushed(needs)
	}
	clear(n.changedKeys)
	clear(n.actions)
	*n = news{changes: n.changes, changedNames: n.changedNames[:0], changedKeys: n.changedKeys[:0], actions: n.actions[:0]}
	if cap(n.changedNames) > scanStepBytes || cap(n.changedKeys)+cap(n.actions) > maxLockedKeys {
		*n = news{changes: n.changes}
	}
}
