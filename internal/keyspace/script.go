package keyspace

// The methods here are for a transaction that runs a script, or changes what scripts there are.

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

// Forfeit keeps all that the transaction does out of the journal. It is for one that
// is cut short by the end of the server, so that no half of it outlives the process.
func (tx *Tx) Forfeit() {
	tx.effects.forfeited = true
	tx.ks.torn.Store(true)
}

// IsTorn reports whether the keys may show half of a transaction, and so must not be saved.
func (ks *Keyspace) IsTorn() bool { return ks.torn.Load() }
