package keyspace

import (
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/table"
	"github.com/sorrel-db/sorrel/internal/value"
)

// maxRebuiltPerKey is how many of a table's keys are worth moving for each that is added. Beyond that, inserts cost less.
const maxRebuiltPerKey = 4

// A Filling is what [Tx.FillSlot] gives to one key.
type Filling struct {
	Text   []byte
	Expiry Expiry // a deadline, or NoExpiry
	entry  mem.Ref
}

// FillSlot is SetString for each of the first keys of a transaction that replays. They are in one slot of its database.
// If that is hidden and they are new, as while it is imported, it builds the slot's table once and looks none of them up.
func (tx *Tx) FillSlot(fillings []Filling) {
	keys, work := tx.Keys[:len(fillings)], 0
	for i := range fillings {
		work += keyCost + len(fillings[i].Text)
	}
	if tx.Spend(work); tx.rebuildWith(keys, fillings) {
		return
	}
	for i, k := range keys {
		tx.SetString(k, fillings[i].Text, fillings[i].Expiry)
	}
}

// rebuildWith changes nothing if it reports false.
func (tx *Tx) rebuildWith(keys []Key, fillings []Filling) bool {
	in := keys[0].position()
	if !tx.locked || !tx.ks.hides(in) {
		return false
	}
	d := tx.ks.writable(tx.DB)
	p := d.part(in)
	if d.cut.Load() != nil || p.table.Len() > maxRebuiltPerKey*len(keys) || !tx.addEntries(p, keys, fillings) {
		return false
	}
	tx.ks.headcount.drop()
	tx.noteInRack(d, in, len(keys), 0, NoExpiry, NoExpiry) // which sums no deadlines of a hidden slot
	tx.stirred = true
	tx.forget()
	for i, k := range keys {
		f := &fillings[i]
		if f.Expiry != NoExpiry {
			p.recount(NoExpiry, f.Expiry)
			tx.schedule(d, k.position(), f.Expiry.Time())
		}
		tx.effects.set(tx.DB, k.Name, f.Text, f.Expiry)
		tx.changed(k)
	}
	tx.fitDeadlines(p, in)
	return true
}

// addEntries gives a part a new table with the keys in it too, unless it would then have some name twice.
func (tx *Tx) addEntries(p *part, keys []Key, fillings []Filling) (done bool) {
	var pile, sorted table.Pile
	c, made := tx.cache, 0
	defer func() { // also if memory runs out
		for i := 0; i < made && !done; i++ {
			tx.ks.freeEntry(tx.env, fillings[i].entry)
		}
		pile.Free(c)
		sorted.Free(c)
	}()
	pile.Reserve(c, p.table.Len()+len(keys))
	pile.Copy(c, &p.table)
	for usage := tx.usage.first(tx.now); made < len(keys); made++ {
		k, f := &keys[made], &fillings[made]
		f.entry = newEntry(c, k.Name, traits(value.String), f.Text, f.Expiry, usage)
		pile.Add(c, k.position().hash(), f.entry)
	}
	if sorted = table.Sort(c, &pile); repeatedName(tx.heap, &sorted) != 0 {
		return false
	}
	var built table.Table
	built.Build(c, sorted.Slots())
	p.table.Clear(c)
	built.MoveTo(&p.table)
	p.version.Add(1)
	return true
}
