package push

import (
	"sync/atomic"
)

// A Member can be on a roster.
type Member interface {
	// HasLeft reports whether it is to be taken off. Once true, it stays so.
	HasLeft() bool
}

// A Roster is a list that senders read without a lock, however long they take over it.
// Members are only ever appended, and those that have left stay until they are half of it,
// so a change takes constant time on average. The caller keeps changes apart. The zero value is empty.
type Roster[M Member] struct {
	members atomic.Pointer[[]M]
	present atomic.Int64
}

// Len returns the number of members that have not left.
func (r *Roster[M]) Len() int { return int(r.present.Load()) }

// Members returns the members, oldest first, and perhaps some that have left. The slice never changes.
func (r *Roster[M]) Members() []M {
	if members := r.members.Load(); members != nil {
		return *members
	}
	return nil
}

// Add appends a member.
func (r *Roster[M]) Add(m M) {
	if before := r.Members(); before != nil {
		r.members.Store(new(append(before, m)))
	} else {
		// Most rosters never have another, so one object holds both the member and its slice.
		first := &struct {
			members []M
			room    [1]M
		}{room: [1]M{m}}
		first.members = first.room[:]
		r.members.Store(&first.members)
	}
	r.present.Add(1)
}

// NoteLeaver must be called once for each member that has left.
func (r *Roster[M]) NoteLeaver() {
	present, members := int(r.present.Add(-1)), r.Members()
	if 2*present > len(members) {
		return
	}
	if present == 0 {
		r.members.Store(nil)
		return
	}
	kept := make([]M, 0, present)
	for _, m := range members {
		if !m.HasLeft() {
			kept = append(kept, m)
		}
	}
	r.members.Store(&kept)
}
