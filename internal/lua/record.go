package lua

import "slices"

// Decoders meet the same field names in the same order, document after document.
// So a machine remembers recent names, and where each went in recent tables, and
// is spared allocating the names and growing the tables size by size.

const (
	maxShapeFields = 16
	keptShapes     = 32
	// maxParked bounds the stack under which entries wait for their table, so that
	// waiting takes little from the room that bounds nesting.
	maxParked = 256
)

// recent is what a machine remembers. It is of fixed size, and holds only short strings.
type recent struct {
	names  [128][2]Value // by hash, the newer first
	shapes [keptShapes]shape
	hashes [keptShapes]uint32 // of the shapes' names
	oldest int                // the shape to replace next
}

// shape is the scatter that results from adding some names, in order, to an empty table.
type shape struct {
	fields, nodes, spares int32
	field                 [maxShapeFields]struct {
		name           Value
		node           int32
		previous, next link
	}
}

func (m *Machine) remembered() *recent {
	if m.recent == nil {
		m.recent = new(recent)
	}
	return m.recent
}

// NewName is NewString for a key of a Record.
func (m *Machine) NewName(s string) Value {
	name := String(s)
	if !name.isShortString() {
		return m.NewString(s)
	}
	name = name.hashed()
	names := &m.remembered().names
	known := &names[name.hash()%uint32(len(names))]
	for i := range known {
		if known[i].n == name.n && known[i].str() == s {
			return known[i]
		}
	}
	known[0], known[1] = Value{m.NewString(s).p, name.n}, known[0]
	return known[0]
}

// Record builds, on a GoFunc's stack, the table that results from assigning
// entries in order to an empty one.
type Record struct {
	m     *Machine
	at    int    // the table's place on the stack, below the entries that wait
	table *Table // nil while they wait
}

// PushRecord begins a table at the top of the stack. It is there after Finish.
func (m *Machine) PushRecord() Record {
	m.Push(Value{})
	return Record{m: m, at: m.top - 1}
}

// Add takes the last two values pushed as a key and its value.
func (r *Record) Add() {
	m := r.m
	if r.table != nil || m.top-r.at > 2*maxShapeFields+1 || m.top-m.frame.base > maxParked ||
		!m.stack[m.top-2].isShortString() || m.stack[m.top-1].IsNil() {
		r.assign()
	}
}

func (r *Record) waiting() []Value { return r.m.stack[r.at+1 : r.m.top] }

func (r *Record) create(nodes int) {
	r.table = r.m.NewTable(0, nodes)
	r.m.stack[r.at] = r.table.Value()
}

// assign moves the waiting entries into the table, one at a time.
func (r *Record) assign() {
	if r.table == nil {
		r.create(0)
	}
	for entries := r.waiting(); len(entries) > 0; entries = entries[2:] {
		r.m.RawSet(r.table, entries[0], entries[1])
	}
	r.m.top = r.at + 1
}

// Finish leaves the table at the top of the stack.
func (r *Record) Finish() {
	entries := r.waiting()
	if len(entries) == 0 {
		r.assign()
		return
	}
	var hash uint32
	for i := 0; i < len(entries); i += 2 {
		hash = hash*31 + entries[i].hash()
	}
	known := r.m.remembered()
	i := slices.Index(known.hashes[:], hash)
	if i < 0 {
		i, known.oldest = known.oldest, (known.oldest+1)%keptShapes
		known.hashes[i] = hash
	}
	s := &known.shapes[i]
	if !s.matches(entries) {
		r.assign()
		s.learn(r.table, entries)
		return
	}
	r.create(int(s.nodes))
	r.table.spares = s.spares
	for i := range s.fields {
		f := &s.field[i]
		n := &r.table.nodes[f.node]
		n.key, n.value, n.previous, n.next = f.name, entries[2*i+1], f.previous, f.next
	}
	r.m.top = r.at + 1
}

func (s *shape) matches(entries []Value) bool {
	if len(entries) != 2*int(s.fields) {
		return false
	}
	for i := range s.fields {
		if name := s.field[i].name; name != entries[2*i] && !RawEqual(name, entries[2*i]) {
			return false
		}
	}
	return true
}

// learn makes s the shape of t, which holds just the given entries. A repeated
// name has the same node twice, so its later value wins as it should.
func (s *shape) learn(t *Table, entries []Value) {
	s.fields, s.nodes, s.spares = int32(len(entries)/2), int32(len(t.nodes)), t.spares
	for i := range s.fields {
		f := &s.field[i]
		f.name = entries[2*i].hashed()
		f.node = int32(t.find(f.name))
		f.previous, f.next = t.nodes[f.node].previous, t.nodes[f.node].next
	}
}
