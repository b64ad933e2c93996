package keyspace

import (
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/slot"
)

// effects turns a transaction's changes into commands for the journal. A whole
// value, a deletion and a deadline are each stated outright, so the result depends
// on no clock or condition. Any other change is stated by repeating the request,
// unless the handler restates it.
type effects struct {
	journal  *journal.Journal
	on       *atomic.Bool
	pool     *buffer.Pool
	record   journal.Record // of the command that is running
	earlier  journal.Record // of the transaction's commands before it
	repeat   bool
	restated bool
	expiries journal.Record
	asides   journal.Record // for replicas only
	needs    journal.Offset
	muted    bool // see [Tx.SetJournalled]
	wrote    journal.Offset
	note     []byte // room to put one together
}

func newEffects(ks *Keyspace, pool *buffer.Pool) effects {
	return effects{
		journal: ks.journal, on: &ks.recording, pool: pool,
		record: journal.NewRecord(pool), earlier: journal.NewRecord(pool), expiries: journal.NewRecord(pool),
		asides: journal.NewRecord(pool),
	}
}

func (fx *effects) drain() {
	fx.record.Drain()
	fx.earlier.Drain()
	fx.expiries.Drain()
	fx.asides.Drain()
	fx.pool.Drain() // which has their chunks now, and may be dropped with the Tx
}

func (fx *effects) pending() bool { return fx.repeat || !fx.record.Empty() || !fx.earlier.Empty() }

// saw makes the reply wait for the last write to a shard, which the caller holds.
func (fx *effects) saw(s *shard) { fx.needs = max(fx.needs, s.lastWrite) }

func (fx *effects) repeatRequest() { fx.repeat = fx.on.Load() }

func (fx *effects) set(db int, name, value []byte, expiry Expiry) {
	if !fx.on.Load() {
		return
	}
	args := 2
	if expiry != NoExpiry {
		args += 2
	}
	fx.record.Command(db, "SET", args)
	fx.record.Arg(name)
	fx.record.Arg(value)
	if expiry != NoExpiry {
		fx.record.Word("PXAT")
		fx.record.Int(int64(expiry))
	}
}

func (fx *effects) setExpiry(db int, name []byte, expiry Expiry) {
	switch {
	case !fx.on.Load():
	case expiry == NoExpiry:
		fx.record.Command(db, "PERSIST", 1)
		fx.record.Arg(name)
	default:
		fx.record.Command(db, "PEXPIREAT", 2)
		fx.record.Arg(name)
		fx.record.Int(int64(expiry))
	}
}

func (fx *effects) delete(db int, name []byte) {
	if fx.on.Load() {
		fx.record.Command(db, "DEL", 1)
		fx.record.Arg(name)
	}
}

func (fx *effects) trim(slots slot.Set) {
	if !fx.on.Load() {
		return
	}
	ranges := slots.Ranges()
	fx.record.Command(0, "TRIMSLOTS", 2+2*len(ranges))
	fx.record.Word("RANGES")
	fx.record.Int(int64(len(ranges)))
	for _, r := range ranges {
		fx.record.Int(int64(r.First))
		fx.record.Int(int64(r.Last))
	}
}

// expire journals an expiry at once, since it came before the command that noticed it.
func (fx *effects) expire(db int, name []byte, s *shard) {
	if fx.on.Load() {
		fx.expiries.Command(db, "DEL", 1)
		fx.expiries.Arg(name)
		fx.journalExpiries(s)
	}
}

func (fx *effects) expirePart(db int, command string, name, part []byte) {
	if fx.on.Load() {
		fx.expiries.Command(db, command, 2)
		fx.expiries.Arg(name)
		fx.expiries.Arg(part)
	}
}

func (fx *effects) journalExpiries(s *shard) {
	switch {
	case fx.expiries.Empty():
	case !fx.earlier.Empty():
		fx.earlier.Take(&fx.expiries) // those commands may have swapped its database
	default:
		s.lastWrite = fx.journal.Append(&fx.expiries)
	}
}

// Restate is for a command that would not have the same effect if it were
// repeated: it reads the clock, chooses at random, adds floats or blocks. The
// handler adds commands that would to the record, which is nil if there is no
// journal. They stand for all of its changes to cells.
func (tx *Tx) Restate() *journal.Record {
	if !tx.effects.on.Load() {
		return nil
	}
	tx.effects.restated = true
	return &tx.effects.record
}

// Relay sends a command that changes no data to replicas, after the transaction's
// changes, and not to the append-only file. It reports whether there are any to send it to.
func (tx *Tx) Relay(name string, args ...[]byte) bool {
	fx := &tx.effects
	if !fx.on.Load() || fx.muted || !fx.journal.IsFollowed() {
		return false
	}
	fx.asides.Command(0, name, len(args))
	for _, arg := range args {
		fx.asides.Arg(arg)
	}
	return true
}

// settle makes the record final, given the request that it is for.
func (fx *effects) settle(db int, args [][]byte) {
	if fx.repeat && !fx.restated {
		fx.record.Reset()
		fx.record.Request(db, args)
	}
	fx.repeat, fx.restated = false, false
}

func (fx *effects) endCommand(db int, args [][]byte) {
	if fx.settle(db, args); fx.muted {
		fx.record.Reset()
	}
	fx.earlier.Take(&fx.record)
}

// journalEffects runs while the keys are still held, which is what puts the journal in causal order.
func (tx *Tx) journalEffects() {
	fx := &tx.effects
	fx.settle(tx.DB, tx.Args)
	var end journal.Offset
	switch {
	case !fx.earlier.Empty():
		fx.earlier.Take(&fx.record)
		end = fx.journal.Append(&fx.earlier)
	case !fx.record.Empty():
		end = fx.journal.Append(&fx.record)
	}
	if !fx.asides.Empty() {
		fx.journal.AppendAside(&fx.asides)
	}
	fx.wrote, fx.needs = max(fx.wrote, end), max(fx.needs, end)
	for _, i := range tx.shards {
		s := &tx.ks.shards[i]
		tx.visit(int(i))
		s.lastWrite = max(s.lastWrite, end)
		fx.saw(s)
		tx.depart()
	}
}

// awaitJournal holds a writer back, off the event loop, while too much is not yet safe.
func (tx *Tx) awaitJournal() {
	j := tx.ks.journal
	need := j.WritersNeed()
	if need <= j.Safe() {
		return
	}
	tx.Host.Leave()
	safe := make(chan struct{})
	j.WhenSafe(need, func() { close(safe) })
	select {
	case <-safe:
	case <-tx.ks.stopping:
	}
	tx.ks.Tick()
}
