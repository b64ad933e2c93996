package keyspace

import (
	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/value"
)

// A Whole is all of a key but its name, as it comes from a snapshot or a dump.
type Whole struct {
	Kind   value.Kind
	String []byte      // the value, if it is one
	Cell   *value.Cell // any other value, which is not empty
	Expiry Expiry
	Token  Token // of a string in a snapshot
	// How the key has been used, or negative if that is not known. The policy says which of the two counts.
	IdleSeconds int64
	Frequency   int
}

// content returns the value as an entry holds it. A cell is spent by this.
func (v *Whole) content() (traits, []byte) {
	if v.Kind == value.String {
		return traits(value.String), v.String
	}
	t := seal(v.Kind, v.Cell)
	return t, v.Cell.Packed
}

func (v *Whole) usage(p *UsagePolicy, now clock.Time) usage {
	switch {
	case p.CountsUses() && v.Frequency >= 0:
		return minuteOf(now)<<8 | usage(v.Frequency)
	case !p.CountsUses() && v.IdleSeconds > 0:
		// Half of the range is left for the key to grow older in.
		return (secondOf(now)-usage(min(v.IdleSeconds, secondRange/2)))%secondRange<<1 | reused
	}
	return p.first(now)
}

// Restore replaces whatever a key holds, and takes over the value's root. The caller then
// restates the change. If the expiry has passed it only deletes the key, and reports false.
func (tx *Tx) Restore(k Key, v *Whole) bool {
	if tx.Passed(v.Expiry) {
		tx.Delete(k)
		tx.ks.expired.Add(1)
		return false
	}
	t, content := v.content()
	tx.Spend(len(content))
	tx.Announce(notify.New, k) // in Redis, even if it existed
	tx.Announce(notify.Restore, k)
	tx.announceOverwrite(k, v.Kind)
	replaced := tx.find(k).holdings()
	tx.putBytes(k, t, content, v.Expiry)
	tx.scheduleParts(k)
	tx.freeRoot(replaced)
	tx.stirred = true
	tx.find(k).setUsage(v.usage(tx.usage, tx.now))
	tx.effects.repeatRequest()
	tx.changed(k)
	return true
}
