package keyspace

// Proceed ends the transaction and begins another, for a command that works in steps and lets
// others in between. The last End's outcome covers the journal for them all.
func (tx *Tx) Proceed(next Request) {
	done := tx.End()
	tx.ks.Tick()
	tx.Request, tx.effects.needs, tx.effects.wrote = next, done.Needs, done.Wrote
	tx.Begin()
}
