package lua

import "math"

// Table is a Lua table: an array for the keys from 1 up, while they are dense,
// and a scatter for the rest. Its methods are raw: they ignore metatables.
type Table struct {
	array []Value
	scatter
	meta     *Table
	mark     uint32
	readOnly bool
	inline   uint8 // bytes of room allocated with the table
}

// NewTable returns a table with room for keys 1 to arraySize and for hashSize others.
func (m *Machine) NewTable(arraySize, hashSize int) *Table {
	var t *Table
	switch { // The commonest shapes take one allocation, or none.
	case arraySize+hashSize <= maxLeftover && m.reuse.lends():
		nodeCount := nodesFor(hashSize)
		m.Reserve(tableBytes + arraySize*valueBytes + nodeCount*nodeBytes)
		t = m.reuse.tables.lend()
		t.array, t.steps = m.reuse.values.take(arraySize), &m.steps
		t.reset(m.reuse.nodes.take(nodeCount))
		return t
	case hashSize == 0 && arraySize > 0 && arraySize <= 2:
		block := new(withRoom[Table, [2]Value])
		t, block.head.array = &block.head, block.room[:arraySize]
	case hashSize == 0 && arraySize > 0 && arraySize <= 4:
		block := new(withRoom[Table, [4]Value])
		t, block.head.array = &block.head, block.room[:arraySize]
	case hashSize == 0 && arraySize > 0 && arraySize <= 8:
		block := new(withRoom[Table, [8]Value])
		t, block.head.array = &block.head, block.room[:arraySize]
	case arraySize == 0 && hashSize > 0 && hashSize <= 2:
		block := new(withRoom[Table, [2]node])
		t, block.head.nodes = &block.head, block.room[:hashSize]
	case arraySize == 0 && hashSize > 0 && hashSize <= 4:
		block := new(withRoom[Table, [4]node])
		t, block.head.nodes = &block.head, block.room[:]
	default:
		m.Reserve(tableBytes)
		t = &Table{scatter: scatter{steps: &m.steps}}
		if arraySize > 0 || hashSize > 0 {
			m.resize(t, arraySize, hashSize)
		}
		return t
	}
	t.steps, t.spares = &m.steps, int32(len(t.nodes))
	t.inline = uint8(cap(t.array)*valueBytes + cap(t.nodes)*nodeBytes)
	m.Reserve(tableBytes + int(t.inline))
	return t
}

// withRoom is an object and the storage that it points to.
type withRoom[Head, Room any] struct {
	head Head
	room Room
}

// NewList returns a table of values at keys 1 and up.
func (m *Machine) NewList(values ...Value) *Table {
	t := m.NewTable(len(values), 0)
	copy(t.array, values)
	return t
}

// Value returns t as a Value.
func (t *Table) Value() Value { return object(KindTable, t) }

// SetReadOnly decides whether changing t or its metatable link raises an error.
func (t *Table) SetReadOnly(readOnly bool) { t.readOnly = readOnly }

// Get returns t[key].
func (t *Table) Get(key Value) Value {
	if slot := t.slot(key); slot != nil {
		return *slot
	}
	return Value{}
}

// GetInt returns t[i].
func (t *Table) GetInt(i int) Value {
	if uint(i-1) < uint(len(t.array)) {
		return t.array[i-1]
	}
	return t.Get(Int(i))
}

// arraySlot returns the place of the key f in the array, or nil.
func (t *Table) arraySlot(f float64) *Value {
	if i := int(f); float64(i) == f && uint(i-1) < uint(len(t.array)) {
		return &t.array[i-1]
	}
	return nil
}

// slot returns the place of a key, or nil.
func (t *Table) slot(key Value) *Value {
	if key.isString() {
		return t.fieldSlot(key.hashed())
	}
	if key.isNumber() {
		if slot := t.arraySlot(key.float()); slot != nil {
			return slot
		}
	}
	if i := t.find(key); i != absent {
		return &t.nodes[i].value
	}
	return nil
}

// Entry returns the first entry at or after a cursor, which starts at 0, and
// the cursor that follows it. That is 0 if there was no entry.
func (t *Table) Entry(cursor int) (key, value Value, next int) {
	for ; cursor < len(t.array); cursor++ {
		if v := t.array[cursor]; !v.IsNil() {
			return Int(cursor + 1), v, cursor + 1
		}
		*t.steps--
	}
	for i := cursor - len(t.array); i < len(t.nodes); i++ {
		if n := &t.nodes[i]; !n.value.IsNil() {
			return n.key, n.value, len(t.array) + i + 1
		}
		*t.steps--
	}
	return Value{}, Value{}, 0
}

// Count returns the number of entries in t.
func (m *Machine) Count(t *Table) int {
	n := 0
	for _, _, cursor := t.Entry(0); cursor != 0; _, _, cursor = t.Entry(cursor) {
		m.Step(1)
		n++
	}
	return n
}

// LastIndex returns the greatest key of t, or 0 if it is empty. It reports false
// unless all the keys are whole numbers from 1 to 2^31-1.
func (m *Machine) LastIndex(t *Table) (int, bool) {
	last := len(t.array)
	for last > 0 && t.array[last-1].IsNil() {
		m.Step(1)
		last--
	}
	for key, _, cursor := t.Entry(len(t.array)); cursor != 0; key, _, cursor = t.Entry(cursor) {
		m.Step(1)
		f := key.float()
		if !key.isNumber() || f < 1 || f > math.MaxInt32 || f != math.Floor(f) {
			return 0, false
		}
		last = max(last, int(f))
	}
	return last, true
}

// next returns the entry after a key. The key is nil at both ends.
func (m *Machine) next(t *Table, previous Value) (key, value Value) {
	key, value, ok := t.after(previous)
	if !ok {
		m.Raise(String("invalid key to 'next'"))
	}
	return key, value
}

// after is next, but reports false for a key that t does not have.
func (t *Table) after(previous Value) (key, value Value, ok bool) {
	start := 0
	switch {
	case previous.IsNil():
	case previous.isNumber() && t.arraySlot(previous.float()) != nil:
		start = int(previous.float())
	default:
		i := int(t.visited)
		if uint(i) >= uint(len(t.nodes)) || t.nodes[i].key != previous {
			if i = t.find(previous); i == absent {
				return key, value, false
			}
		}
		start = len(t.array) + i + 1
	}
	key, value, start = t.Entry(start)
	t.visited = int32(start - len(t.array) - 1)
	return key, value, true
}

// SetMetatable sets the metatable of t, or removes it if meta is nil.
func (m *Machine) SetMetatable(t, meta *Table) {
	m.checkWritable(t)
	t.meta = meta
}

func (m *Machine) checkWritable(t *Table) {
	if t.readOnly {
		m.fault("Attempt to modify a readonly table")
	}
}

// RawSet does t[key] = value, without metamethods.
func (m *Machine) RawSet(t *Table, key, value Value) {
	m.checkWritable(t)
	if key.isNumber() {
		if slot := t.arraySlot(key.float()); slot != nil {
			*slot = value
			return
		}
	}
	*m.place(t, key) = value
}

// Slot returns where t keeps a key's value, for the host to set even if t is read-only.
// It is valid until a key is added to t.
func (t *Table) Slot(key Value) *Value { return t.slot(key) }

// place returns the slot for a key, adding the key if it is new.
func (m *Machine) place(t *Table, key Value) *Value {
	var slot *Value
	switch {
	case key.isString():
		key = key.hashed()
		slot = t.fieldSlot(key)
	case key.IsNil():
		m.fault("table index is nil")
	case key.isNumber() && math.IsNaN(key.float()):
		m.fault("table index is NaN")
	default:
		slot = t.slot(key)
	}
	if slot == nil {
		if slot = t.add(key); slot == nil {
			m.makeRoom(t, key)
			slot = t.vacancy(key)
		}
	}
	return slot
}
