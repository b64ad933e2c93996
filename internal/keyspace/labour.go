package keyspace

import "github.com/sorrel-db/sorrel/internal/clock"

// notableWork is the most that a command may spend, some ten microseconds' worth, before the clock is read for it.
const notableWork = 16 << 10

// A Labour is the costly part of a command. It lets a command that was not expected to be slow be timed all the same.
type Labour struct {
	// Since is when the command first announced notable work, or 0. Whoever runs it clears that first.
	Since clock.Instant

	spentBefore int // by the transaction, when the command began
}

// Start says that the command is notable from now on, if it was not already.
func (l *Labour) Start() {
	if l.Since == 0 {
		l.Since = clock.Mark()
	}
}

// NestLabour makes way for a command within another, whose Labour it returns for [Tx.ResumeLabour].
func (tx *Tx) NestLabour() (outer Labour) {
	outer, tx.Labour = tx.Labour, Labour{spentBefore: tx.spent}
	return outer
}

// ResumeLabour returns to the outer command, which has been at work for as long as the inner one.
func (tx *Tx) ResumeLabour(outer Labour) {
	if outer.Since == 0 {
		outer.Since = tx.Labour.Since
	}
	tx.Labour = outer
}

func (tx *Tx) spendMuch() {
	if tx.spent-tx.Labour.spentBefore > notableWork {
		tx.Labour.Start()
	}
	if tx.spent > LongJob {
		tx.becomeJob()
	}
}
