package keyspace

import (
	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/mem"
)

// A Host is the goroutine that a transaction runs on.
type Host interface {
	// Leave makes it harmless for the goroutine to block or run long.
	Leave()
}

// A Request is what a transaction is for.
type Request struct {
	DB     int
	Keys   []Key    // all that the transaction may name, unless it is Open; Begin may change the list
	Writes bool     // whether it may change anything
	Open   bool     // whether it may Claim further keys as it goes
	Args   [][]byte // the command, for effects that are best journalled as it came
}

// A Tx runs one transaction after another, on one goroutine at a time. All that
// happens between Begin and End appears to happen at one instant. A slice that it
// returns is borrowed until its next write or its End.
type Tx struct {
	// Host and Request must be set before Begin.
	Host Host
	Request
	// Client is whom a [Listener] is told that changes are by.
	Client int64
	// Replays is for commands from a journal, which states each expiry itself: no deadline counts as passed.
	Replays bool
	// NoTouch leaves the record of when, or how often, keys were used as it is.
	NoTouch bool
	// Lookups counts the reads of keys, until the caller resets it.
	Lookups Lookups
	Labour  Labour

	ks    *Keyspace
	heap  *mem.Heap
	cache *mem.Cache
	now   clock.Time
	usage *UsagePolicy

	shards  []uint8 // those that the transaction needs
	locked  bool    // whether it holds them
	job     *job    // its pins, once it has let go of them
	visited *shard  // the one that it holds for a single step
	spent   int
	retired []*database // flushed, and to be freed once the shards are released

	// The last key looked up, since most commands ask about one key twice.
	found    entry
	foundKey Key
	// Whether a look since the last forget has left in place something that has expired.
	hidKey, hidParts bool
	lookAhead

	cells
	serving
	news
	effects effects
	events  events
	batch   nameBatch
	openness
	evictor evictor

	spareLinks []*watchedKey
}

// Lookups counts the reads that found their key, and those that did not.
type Lookups struct{ Hits, Misses int64 }

// NewTx returns a Tx, which must be drained before it is dropped.
func (ks *Keyspace) NewTx(pool *buffer.Pool) *Tx {
	env := ks.newEnv()
	tx := &Tx{ks: ks, heap: ks.heap, cache: env.Mem, effects: newEffects(ks, pool)}
	tx.env, env.Meter = env, tx
	tx.events.publish = tx.publishEvents
	tx.shards = make([]uint8, 0, numShards)
	tx.forget()
	return tx
}

// Drain gives back the memory that the Tx holds ready.
func (tx *Tx) Drain() {
	tx.TallyChanges()
	tx.effects.drain()
	tx.cache.Drain()
}

// Begin starts the transaction for tx.Request, waiting for its keys if a job has pinned them.
func (tx *Tx) Begin() {
	if tx.Writes && tx.ks.recording.Load() {
		tx.awaitJournal()
	}
	if c := tx.ks.cut.Load(); c != nil && tx.Writes {
		tx.awaitShelf(c)
	}
	switch {
	case tx.Open:
		tx.beginOpen()
	case len(tx.Keys) == 1:
		tx.lockKey()
	case len(tx.Keys) > 1:
		tx.lockKeys()
	}
	tx.start()
}

// tryBegin is Begin for a reader that will not wait for a job. Either way, End must follow.
func (tx *Tx) tryBegin() bool {
	tx.listShards()
	tx.lockShards()
	tx.start()
	return tx.pinnerOfKeys() == nil
}

func (tx *Tx) start() {
	tx.now = clock.Time(tx.ks.now.Load())
	tx.usage = tx.ks.usage.Load()
}

// An Outcome is what a finished transaction leaves to its caller.
type Outcome struct {
	// Needs is how far the journal must be safe before the reply may leave.
	Needs journal.Offset
	// Wrote is where its own changes end in the journal, or 0.
	Wrote journal.Offset
	// Spent is the work done, in the units of Spend.
	Spent int
}

// End stores and journals the transaction, serves those who waited for it, and releases its keys.
func (tx *Tx) End() Outcome {
	tx.commit()
	if len(tx.queues) > 0 || tx.Open {
		tx.serveWaiters()
		if tx.hasNews {
			tx.commit() // a look at a key that is waited on found it expired
		}
	}
	tx.stirred, tx.hints = false, tx.hints[:0]
	if tx.locked && len(tx.Keys) == 1 && !tx.Open {
		tx.unlockKey()
	} else {
		tx.release()
	}
	if len(tx.served) > 0 {
		tx.wakeServed()
	}
	if len(tx.retired) > 0 {
		tx.freeRetired()
	}
	outcome := Outcome{tx.effects.needs, tx.effects.wrote, tx.spent}
	if tx.spent > LongJob {
		tx.ks.Tick()
	}
	tx.effects.needs, tx.effects.wrote, tx.spent = 0, 0, 0
	return outcome
}

// EndCommand ends one of several commands in a transaction. The caller then sets DB and Args for the next.
func (tx *Tx) EndCommand() {
	tx.closeCells()
	tx.events.log.Seal()
	if tx.ks.recording.Load() {
		tx.effects.endCommand(tx.DB, tx.Args)
	}
}

func (tx *Tx) closeCells() {
	if tx.opened > 0 {
		tx.storeCells()
	}
	tx.forget()
}

// commit ends the last command, and makes known all that the transaction has done so far.
func (tx *Tx) commit() {
	tx.closeCells()
	if tx.ks.recording.Load() {
		tx.journalEffects()
	}
	if tx.hasNews {
		tx.tellNews()
	}
}

// Abandon releases the keys of a transaction that panicked, and reports whether
// the keyspace can go on: it cannot if changes were made that the journal will lack.
func (tx *Tx) Abandon() bool {
	tx.Labour = Labour{}
	if tx.visited != nil {
		tx.depart()
	}
	if tx.effects.pending() {
		return false
	}
	tx.End()
	return true
}

// Now returns the transaction's one reading of the clock.
func (tx *Tx) Now() clock.Time { return tx.now }

// Databases returns how many databases there are.
func (tx *Tx) Databases() int { return tx.ks.Databases() }

const (
	// LongJob is the most work, in bytes copied or read, that may be done under a
	// lock or on an event loop. It takes up to a millisecond.
	LongJob = 1 << 20
	// keyCost is about what a visit to one key costs, in those bytes.
	keyCost = 128
)

// Spend announces work that is about to be done, in bytes copied or read. Once a
// transaction has spent more than LongJob, it carries on as a job. Writes charge
// for themselves; a caller charges for what it computes.
func (tx *Tx) Spend(bytes int) {
	if tx.spent += bytes; tx.spent > notableWork {
		tx.spendMuch()
	}
}

// StepAside makes the transaction a job now, so that it may block or take other locks.
func (tx *Tx) StepAside() {
	tx.Labour.Start()
	tx.becomeJob()
}

func (tx *Tx) becomeJob() {
	tx.spent = max(tx.spent, LongJob+1)
	switch {
	case !tx.locked:
	case tx.Open:
		tx.pinOpen()
	case len(tx.Keys) > 0:
		tx.pin(newJob(tx.Keys, tx.Writes))
	}
	tx.Host.Leave()
}

// dbOf returns the number of a key's database.
func (tx *Tx) dbOf(k Key) int {
	if other := int(k.id >> positionBits); other > 0 {
		return other - 1
	}
	return tx.DB
}
