package keyspace

import (
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/value"
)

// eventCost is about what it costs to note an event and look for its subscribers, in bytes copied.
const eventCost = 128

// A Publisher sends a notification, whose bytes it may not keep, on the terms of a [Listener]. It charges its work to the meter.
type Publisher func(channel, payload []byte, needs journal.Offset, meter value.Meter)

// SetNotifications chooses the events to publish from now on.
func (ks *Keyspace) SetNotifications(flags notify.Flags) {
	if !flags.Publishes() {
		flags = 0
	}
	ks.notifications.Store(uint32(flags))
}

// events are what has happened to keys in a transaction, for keyspace notifications.
type events struct {
	log     notify.Log
	publish func(needs journal.Offset) // Tx.publishEvents, bound once
}

func (tx *Tx) notifies() bool { return tx.ks.notifications.Load() != 0 }

// Announce names what a command has done to a key. A handler leaves out what the Tx can tell by
// itself: a miss, and that a key was created, overwritten, deleted, renamed, copied or given an expiry by SetExpiry.
func (tx *Tx) Announce(e notify.Event, k Key) {
	if tx.ks.notifications.Load() != 0 {
		tx.announce(e, k)
	}
}

// AnnounceField is Announce for one field of a hash. Those that follow one another make one event.
func (tx *Tx) AnnounceField(e notify.Event, k Key, field []byte) {
	if tx.ks.notifications.Load() != 0 {
		tx.announceField(e, k, field)
	}
}

// AnnounceExpiry tells what it means that a key was given an expiry, which has not passed, in place of another.
func (tx *Tx) AnnounceExpiry(k Key, before, after Expiry) {
	switch {
	case after.IsDeadline():
		tx.Announce(notify.Expire, k)
	case after == NoExpiry && before != NoExpiry:
		tx.Announce(notify.Persist, k)
	}
}

func (tx *Tx) announce(e notify.Event, k Key) {
	if !tx.ks.hides(k.position()) {
		tx.Spend(eventCost + len(k.Name))
		tx.events.log.Add(tx.openLog(), e, tx.named(k))
	}
}

func (tx *Tx) announceField(e notify.Event, k Key, field []byte) {
	if !tx.ks.hides(k.position()) {
		tx.Spend(eventCost + len(k.Name) + len(field))
		tx.events.log.AddField(tx.openLog(), e, tx.named(k), field)
	}
}

// announceLoss is for a caller that holds the shard, and so must not step aside.
func (tx *Tx) announceLoss(reason notify.Event, db int, name []byte) {
	if tx.notifies() {
		tx.events.log.Add(tx.openLog(), reason, notify.Key{DB: db, Name: name})
	}
}

func (tx *Tx) announceIfNew(k Key, e *entry) {
	if !e.exists() {
		tx.Announce(notify.New, k)
	}
}

// announceOverwrite comes before a value of some kind takes the place of whatever a key holds.
func (tx *Tx) announceOverwrite(k Key, kind value.Kind) {
	if e := tx.find(k); e.exists() {
		tx.Announce(notify.Overwritten, k)
		if e.kind() != kind {
			tx.Announce(notify.TypeChanged, k)
		}
	}
}

// announceRename comes before a Rename. In Redis the target is new even if it existed.
func (tx *Tx) announceRename(from, to Key) {
	left, came := notify.RenameFrom, notify.RenameTo
	if tx.dbOf(from) != tx.dbOf(to) {
		left, came = notify.MoveFrom, notify.MoveTo
	}
	tx.Announce(notify.New, to)
	tx.Announce(left, from)
	tx.Announce(came, to)
}

// announceCell comes before a cell is stored, which is after its handler has named what it did.
// So it puts the key's coming and going in their places around that.
func (tx *Tx) announceCell(c *openCell) {
	if tx.notifies() && !tx.ks.hides(c.key.position()) {
		tx.announceAround(c)
	}
}

func (tx *Tx) announceAround(c *openCell) {
	old, log, k := tx.find(c.key), &tx.events.log, tx.named(c.key)
	switch {
	case !old.exists():
		log.AddBefore(tx.openLog(), notify.New, k)
	case c.mode == replacing && !c.IsEmpty():
		log.AddBefore(tx.openLog(), notify.Overwritten, k)
		if old.kind() != c.kind {
			log.AddBefore(tx.openLog(), notify.TypeChanged, k)
		}
	}
	if c.IsEmpty() {
		log.AddAfter(tx.openLog(), notify.Del, k)
	}
}

func (tx *Tx) named(k Key) notify.Key { return notify.Key{DB: tx.dbOf(k), Name: k.Name} }

// openLog comes before each addition to the log, and returns the flags for it. Each command
// has its own turn at the commit, so that events keep their order with what PUBLISH sends.
func (tx *Tx) openLog() notify.Flags {
	if !tx.events.log.IsOpen() {
		tx.AtCommit(tx.events.publish)
	}
	return notify.Flags(tx.ks.notifications.Load())
}

func (tx *Tx) publishEvents(needs journal.Offset) {
	tx.events.log.Publish(func(channel, payload []byte) { tx.ks.publish(channel, payload, needs, tx) })
}
