package members

import (
	"github.com/sorrel-db/sorrel/internal/table"
	"github.com/sorrel-db/sorrel/internal/value"
)

const (
	// membersPerRange keeps what a writer must encode small, for about half a bit a member.
	membersPerRange = 4
	// minParcel is how many encoded bytes gather before they are shelved.
	minParcel = 2 << 10
)

// frozen is a table that is being saved. RDB lets members come in any order, so those
// that writers put aside are just written between those that the walker finds.
type frozen struct {
	table    *Table // nil once it has been cleared
	progress table.Progress
	encode   func(*value.Encoder, *Item)
	aside    []byte
	parcels  []value.Parcel
}

// Freeze returns a writer of the count of members, and then of what encode makes of each. The table is the cell's.
func (t *Table) Freeze(c *value.Cell, encode func(*value.Encoder, *Item)) value.Writer {
	f, count := &frozen{table: t, progress: table.NewProgress(&t.table, membersPerRange), encode: encode}, t.Len()
	if c.Image != nil {
		c.Image.State = f
	}
	return func(c *value.Cell, e *value.Encoder) {
		e.Length(count)
		f.write(c.Env, e)
	}
}

func (f *frozen) write(env *value.Env, e *value.Encoder) {
	var it Item
	for p := &f.progress; p.Walked < table.End || len(f.parcels) > 0; {
		if last := len(f.parcels) - 1; last >= 0 {
			parcel := f.parcels[last]
			if f.parcels = f.parcels[:last]; !e.Drain(parcel) {
				return
			}
			continue
		}
		p.Walked = p.Step(env.Heap, &f.table.table, p.Walked, func(slot table.Slot) bool {
			it.Load(env.Heap, slot.Ref())
			p.Reach = len(it.b)
			f.encode(e, &it)
			return e.IsFull()
		})
		if e.Work += value.ElementCost; !e.Pause() {
			return
		}
	}
	e.Raw(f.aside)
}

// Keep precedes a change in place to the member with a hash. The table's own methods see to their changes.
func (t *Table) Keep(env *value.Env, hash table.Hash) {
	if len(env.Frozen) > 0 {
		t.keep(env, hash)
	}
}

func (t *Table) keep(env *value.Env, hash table.Hash) {
	f, shelf := t.frozen(env)
	if f == nil {
		return
	}
	from, to, unsaved := f.progress.Claim(hash)
	if !unsaved {
		return
	}
	e := env.Aside
	e.Out, e.Work = append(e.Out[:0], f.aside...), 0
	for it := range t.Range(env, from, to) {
		env.Spend(value.ElementCost + len(it.b))
		f.encode(e, it)
	}
	if len(e.Out) < minParcel {
		f.aside = append(f.aside, e.Out[len(f.aside):]...)
	} else {
		f.aside, f.parcels = f.aside[:0], append(f.parcels, shelf.Put(e.Out))
	}
}

// thaw precedes the clearing of a table, after which its address may be another's.
func (t *Table) thaw(env *value.Env) {
	if f, _ := t.frozen(env); f != nil {
		for slot := range t.table.From(env.Heap, 0) {
			t.keep(env, slot.Hash())
		}
		f.table, f.progress.Walked = nil, table.End
	}
}

func (t *Table) frozen(env *value.Env) (*frozen, value.Shelf) {
	for _, c := range env.Frozen {
		if f, ok := c.Image.State.(*frozen); ok && f.table == t {
			return f, c.Image.Shelf
		}
	}
	return nil, nil
}
