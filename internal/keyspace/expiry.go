package keyspace

import (
	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/deadline"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/value"
)

// An Expiry says when a key goes.
type Expiry int64

const (
	// NoExpiry is that of a key that stays.
	NoExpiry Expiry = 0
	// KeepExpiry tells a write to leave the key's expiry as it is.
	KeepExpiry Expiry = -1
)

// ExpireAt returns the expiry for a deadline.
func ExpireAt(at clock.Time) Expiry { return Expiry(max(at, 1)) }

// Time returns the deadline of an expiry that has one.
func (x Expiry) Time() clock.Time { return clock.Time(x) }

// IsDeadline reports whether the expiry is neither NoExpiry nor KeepExpiry.
func (x Expiry) IsDeadline() bool { return x > NoExpiry }

// Passed reports whether a key that is given an expiry should go at once.
func (tx *Tx) Passed(x Expiry) bool { return x.IsDeadline() && x.Time() <= tx.now && !tx.Replays }

// Expiry returns a key's expiry, and whether the key exists.
func (tx *Tx) Expiry(k Key) (Expiry, bool) {
	e := tx.use(k)
	return e.expiry(), e.exists()
}

// SetExpiry changes the expiry of a key, if it exists. One that has passed deletes it.
func (tx *Tx) SetExpiry(k Key, expiry Expiry) {
	e := tx.use(k)
	switch {
	case tx.Passed(expiry):
		tx.Delete(k)
	case e.exists() && (expiry.IsDeadline() || expiry == NoExpiry && e.expiry() != NoExpiry):
		tx.AnnounceExpiry(k, e.expiry(), expiry)
		tx.put(k, e.traits()&valueTraits, e.payload(), expiry)
		tx.effects.setExpiry(tx.dbOf(k), k.Name, expiry)
		tx.changed(k)
	}
}

// expire removes an entry whose deadline has passed. The caller holds the shard.
func (tx *Tx) expire(d *database, pos position, e *entry) {
	tx.discard(d, pos, e, notify.Expired)
	tx.ks.expired.Add(1)
}

// discard removes an entry for a reason that is no command's. The caller holds the shard.
func (tx *Tx) discard(d *database, pos position, e *entry, reason notify.Event) {
	d.preserve(pos)
	tx.effects.expire(d.index, e.name(), &tx.ks.shards[pos.shard()])
	tx.noteChange(d.index, pos, e.name(), 0)
	tx.announceLoss(reason, d.index, e.name())
	held := e.holdings()
	tx.unlink(d, pos, e)
	tx.free(held)
	tx.ks.shards[pos.shard()].pokeWaiters(pos)
}

// A partExpiry is the state of expireParts, which a closure would put on the heap each time.
type partExpiry struct {
	cell    value.Cell
	key     Key
	command string
	count   int64
	report  func(part []byte) // notePart, bound once
}

func (tx *Tx) notePart(part []byte) {
	x := &tx.expiring
	x.count++
	tx.Spend(keyCost + len(x.key.Name) + len(part))
	tx.AnnounceField(notify.HExpired, x.key, part)
	tx.effects.expirePart(tx.dbOf(x.key), x.command, x.key.Name, part)
}

// expireParts removes the parts that have expired of the value that was just found. It goes
// in steps, so that no entry in the journal is huge. The sweeper takes only one.
func (tx *Tx) expireParts(k Key) {
	t, x, cell := tx.ks.types[tx.found.kind()], &tx.expiring, &tx.expiring.cell
	if x.key, x.command = k, t.ExpireCommand; x.report == nil {
		x.report = tx.notePart
	}
	held := len(tx.editor.images)
	tx.preserve(k)
	tx.load(cell, &tx.found)
	tx.holdImage(cell)
	for more := true; more; more = !tx.sweeps && cell.Due != 0 && cell.Due < tx.now {
		x.count = 0
		t.Expire(cell, tx.now, partsPerStep, x.report)
		tx.ks.expiredParts.Add(x.count)
		tx.visit(k.position().shard())
		tx.effects.journalExpiries(&tx.ks.shards[k.position().shard()])
		if x.count > 0 {
			tx.noteChange(tx.dbOf(k), k.position(), k.Name, 0)
		}
		tx.depart()
	}
	x.key = Key{}
	if tx.releaseImages(held); cell.IsEmpty() {
		tx.Announce(notify.Del, k)
	}
	tx.storeCell(k, t.Kind, cell, tx.found.expiry())
}

// CountExpiredPart counts a part that a command removed, because the deadline that it was given had passed.
func (tx *Tx) CountExpiredPart() { tx.ks.expiredParts.Add(1) }

// scheduleParts has the sweeper visit a key when a part of its value is due, if any has a deadline.
func (tx *Tx) scheduleParts(k Key) {
	if due := tx.find(k).partsDue(tx.heap); due != 0 {
		tx.visit(k.position().shard())
		tx.schedule(tx.ks.dbs[tx.dbOf(k)].Load(), k.position(), due)
		tx.depart()
	}
}

// schedule has the sweeper visit a position once a deadline has passed. The caller holds the shard.
func (tx *Tx) schedule(d *database, pos position, at clock.Time) {
	p := d.part(pos)
	p.deadlines.Add(tx.cache, pos.hash(), at, p.table.Len())
	if p.due.lower(at) && (d.racks == nil || d.racks[pos.shard()].due.lower(at)) && d.due.lower(at) {
		tx.ks.sweeper.wakeAfter(at)
	}
}

// fitDeadlines keeps a part's index in step with its table, after a key came or went.
func (tx *Tx) fitDeadlines(p *part, in position) {
	for p.deadlines.NeedsFit(p.table.Len()) {
		p.deadlines.Fit(tx.cache, p.table.Len(), func(r deadline.Range) clock.Time {
			earliest, _ := tx.survey(p, in, r, 0, nil)
			return earliest
		})
	}
}

// survey appends to expired the keys in a range that have expired by now, in
// whole or in part, and returns a bound on what will be left.
func (tx *Tx) survey(p *part, in position, r deadline.Range, now clock.Time, expired []victim) (clock.Time, []victim) {
	earliest := deadline.Never
	var e entry
	for slot := range p.table.Walk(tx.heap, r.From, r.To) {
		pos := in.with(slot.Hash())
		if tx.ks.shards[pos.shard()].pinnerOf(pos) != nil {
			earliest = now // not ours to read, so look again soon
			continue
		}
		if e.load(tx.heap, slot.Ref()); e.expiredAt(now) {
			expired = append(expired, victim{pos, e.ref})
			continue
		}
		if expiry := e.expiry(); expiry != NoExpiry {
			earliest = min(earliest, expiry.Time())
		}
		if due := e.partsDue(tx.heap); due != 0 {
			if due < now {
				expired = append(expired, victim{pos, e.ref})
			}
			earliest = min(earliest, max(due, now))
		}
	}
	return earliest, expired
}
