package keyspace

// The methods here are for a transaction that runs a script or changes what scripts there are, and for a command in steps.

// IsLong reports whether the transaction has spent more than LongJob, or stepped aside.
func (tx *Tx) IsLong() bool { return tx.spent > LongJob }

// NoteChange journals the request and counts it as a change, for a command that changes no key.
// It must hold one that stands for what it changes.
func (tx *Tx) NoteChange() {
	tx.effects.repeatRequest()
	tx.changes++
}

// SetJournalled decides whether the commands that end from now on are journalled. The caller turns it back on.
func (tx *Tx) SetJournalled(on bool) { tx.effects.muted = !on }

// Uncommitted returns about how much memory is waiting for End: effects, changed keys, events and claims.
func (tx *Tx) Uncommitted() int {
	const perItem = 96 // with the room that growing lists leave spare
	items := len(tx.Keys) + tx.unlisted + len(tx.changedKeys) + len(tx.actions)
	return items*perItem + len(tx.changedNames) + tx.effects.earlier.Size() + tx.events.log.Size()
}

// Proceed ends the transaction and begins another, for a command that works in steps and lets
// others in between. The last End's outcome covers the journal for them all.
func (tx *Tx) Proceed(next Request) {
	done := tx.End()
	tx.ks.Tick()
	tx.Request, tx.effects.needs, tx.effects.wrote = next, done.Needs, done.Wrote
	tx.Begin()
}
