package set

import (
	"iter"

	"github.com/sorrel-db/sorrel/internal/value/members"
)

// A Result is the outcome of an [Operation], and must be stored or discarded.
// That of small sets is built in the room, with the order that Redis gives
// it. That of tables is a roster, which copies no member unless it is stored.
type Result struct {
	room Set

	listed bool // whether the roster is the result; the room then holds some that it borrows
	roster members.Roster

	// What Redis would make of it in a key.
	prefersInts, staysTable bool
}

// Len returns the number of members.
func (r *Result) Len() int {
	if r.listed {
		return r.roster.Len()
	}
	return r.room.Len()
}

// All yields the members.
func (r *Result) All() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) { r.each(yield) }
}

func (r *Result) each(yield func([]byte) bool) {
	if r.listed {
		r.roster.Names(r.room.cell.Env, yield)
	} else {
		r.room.each(yield)
	}
}

// Discard frees the result, and leaves the room empty.
func (r *Result) Discard() {
	r.roster.Free(r.room.cell.Env)
	r.room.clear()
}

// Store leaves the result in the room.
func (r *Result) Store() {
	if r.listed {
		r.copyRoster()
	}
	if r.room.settle(); r.prefersInts {
		r.room.preferInts()
	}
}

func (r *Result) copyRoster() {
	room, env := r.room, r.room.cell.Env
	// The roster may borrow from the room's table, which must outlive the copy.
	lender := room.cell.Root
	room.cell.Root = 0
	if r.staysTable || r.Len() > max(env.Limits.IntSetEntries, env.Limits.SetEntries) {
		room.becomeTable()
		r.roster.CopyTo(env, room.table())
	} else {
		if r.prefersInts {
			room.startStrings()
		}
		for member := range r.All() {
			room.addNew(member)
		}
	}
	r.roster.Free(env)
	if lender != 0 {
		freeTable(env, lender)
	}
}
