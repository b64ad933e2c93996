package hash

import (
	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/deadline"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/table"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/members"
)

// A root is the block that owns a large hash.
type root struct {
	fields    members.Table // the value of one that is Marked ends in its deadline
	timed     int           // how many are Marked
	deadlines mem.Ref       // a deadline.Index, while any is
}

// A large hash is a root, and the cell that it hangs off.
type large struct {
	*value.Cell
	*root
}

func (h Hash) large() large { return large{h.cell, mem.At[root](h.cell.Heap, h.cell.Root)} }

// enlarge turns a small hash into a large one.
func (h Hash) enlarge() {
	c := h.cell
	old := *c
	c.Spend(h.Len() * value.ElementCost)
	c.Root, _ = mem.New[root](c.Mem)
	c.Packed, c.Due, c.Changed = nil, NoDeadline, true
	var f Field
	index := 0
	In(&old).Each(func(name, text []byte) {
		h.Find(name, &f)
		h.large().set(&f, text, small{&old}.deadline(index))
		index++
	})
}

func valueOf(it *members.Item) []byte {
	b := it.Value()
	if it.Marked {
		return b[:len(b)-deadlineSize]
	}
	return b
}

func deadlineOf(it *members.Item) clock.Time {
	if !it.Marked {
		return NoDeadline
	}
	return readDeadline(it.Value()[len(valueOf(it)):])
}

// sizeWith returns the size of an item's value, given that of the field's.
func sizeWith(size int, at clock.Time) int {
	if at == NoDeadline {
		return size
	}
	return size + deadlineSize
}

func (l large) index() *deadline.Index { return mem.At[deadline.Index](l.Heap, l.deadlines) }

func (l large) find(f *Field) {
	if f.Exists = l.fields.Find(l.Env, f.name, &f.item); f.Exists {
		if f.Deadline = deadlineOf(&f.item); l.hides(f.Deadline) {
			f.Exists, f.Deadline = false, NoDeadline
		}
	}
}

func (l large) each(visit Visitor) {
	for it := range l.live() {
		visit(it.Name(), valueOf(it))
	}
}

func (l large) set(f *Field, text []byte, at clock.Time) {
	l.fields.Put(l.Env, &f.item, f.name, sizeWith(len(text), at), at != NoDeadline)
	copy(f.item.Value(), text)
	if at != NoDeadline || l.timed > 0 {
		l.reschedule(f, at)
	}
}

func (l large) setDeadline(f *Field, at clock.Time) {
	l.fields.Keep(l.Env, f.item.Hash)
	if timed := at != NoDeadline; timed != f.item.Marked {
		l.fields.Resize(l.Env, &f.item, sizeWith(len(valueOf(&f.item)), at), timed)
	}
	l.reschedule(f, at)
}

// reschedule records the deadline of a field whose item has room for just that.
func (l large) reschedule(f *Field, at clock.Time) {
	if f.Deadline != NoDeadline {
		l.timed--
	}
	if at != NoDeadline {
		l.timed++
		putDeadline(f.item.Value()[len(valueOf(&f.item)):], at)
		if f.Deadline == NoDeadline || at < f.Deadline {
			l.schedule(f.item.Hash, at)
		}
	}
	l.settle()
}

func (l large) schedule(hash table.Hash, at clock.Time) {
	if l.deadlines == 0 {
		l.deadlines, _ = mem.New[deadline.Index](l.Mem)
	}
	l.index().Add(l.Mem, hash, at, l.fields.Len())
}

// remove leaves it to the caller to settle.
func (l large) remove(it *members.Item) {
	if it.Marked {
		l.timed--
	}
	l.fields.Remove(l.Env, it)
}

// settle brings the index and the cell in step with the fields. If none is left, it frees the root.
func (l large) settle() {
	switch {
	case l.fields.Len() == 0:
		l.free()
		l.Root, l.Due = 0, NoDeadline
	case l.timed == 0:
		l.dropIndex()
		l.Due = NoDeadline
	default:
		index := l.index()
		for index.NeedsFit(l.fields.Len()) {
			index.Fit(l.Mem, l.fields.Len(), l.earliestIn)
		}
		l.Due = index.Earliest(l.Heap)
	}
}

func (l large) earliestIn(r deadline.Range) clock.Time {
	earliest := deadline.Never
	for it := range l.fields.Range(l.Env, r.From, r.To) {
		if it.Marked {
			earliest = min(earliest, deadlineOf(it))
		}
	}
	return earliest
}

// expire counts against the limit all the fields that it looks at, since a range may be due for deadlines that have moved.
func (l large) expire(now clock.Time, limit int, expired func(name []byte)) {
	var room [64]members.Item
	for index := l.index(); limit > 0 && index.Earliest(l.Heap) < now; {
		r := index.EarliestRange(l.Heap)
		due, earliest, seen := room[:0], deadline.Never, 1
		for it := range l.fields.Range(l.Env, r.From, r.To) {
			seen++
			if at := deadlineOf(it); at >= now {
				earliest = min(earliest, at)
			} else if it.Marked {
				if len(due) == limit {
					earliest = index.Earliest(l.Heap) // the rest of the range must wait
					break
				}
				due = append(due, *it)
			}
		}
		limit -= seen
		l.Spend(seen * value.ElementCost)
		index.Set(l.Heap, r, earliest)
		for i := range due {
			expired(due[i].Name())
			l.remove(&due[i])
		}
	}
	l.settle()
}

func (l large) bytes() int {
	size := mem.BlockSize(mem.SizeOf[root]()) + l.fields.Bytes(l.Env)
	if l.deadlines != 0 {
		size += mem.BlockSize(mem.SizeOf[deadline.Index]()) + l.index().Bytes()
	}
	return size
}

func (l large) clone() mem.Ref {
	ref, r := mem.New[root](l.Mem)
	l.fields.CopyTo(l.Env, &r.fields)
	if r.timed = l.timed; r.timed > 0 {
		twin := large{l.Cell, r}
		for it := range r.fields.All(l.Env) {
			if it.Marked {
				twin.schedule(it.Hash, deadlineOf(it))
			}
		}
	}
	return ref
}

func (l large) dropIndex() {
	if l.deadlines != 0 {
		l.index().Clear(l.Mem)
		mem.Delete[deadline.Index](l.Mem, l.deadlines)
		l.deadlines = 0
	}
}

func (l large) free() {
	l.dropIndex()
	l.fields.Clear(l.Env)
	mem.Delete[root](l.Mem, l.Root)
}
