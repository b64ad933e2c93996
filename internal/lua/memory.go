package lua

import "unsafe"

const (
	valueBytes       = int(unsafe.Sizeof(Value{}))
	nodeBytes        = int(unsafe.Sizeof(node{}))
	tableBytes       = int(unsafe.Sizeof(Table{}))
	functionBytes    = int(unsafe.Sizeof(function{}))
	cellBytes        = int(unsafe.Sizeof(cell{}))
	frameBytes       = int(unsafe.Sizeof(frame{}))
	coroutineBytes   = int(unsafe.Sizeof(Coroutine{}))
	protoBytes       = int(unsafe.Sizeof(proto{}))
	nameBytes        = int(unsafe.Sizeof(operandName{}))
	instructionBytes = int(unsafe.Sizeof(instruction{}))
)

// memory is a machine's account of its bytes.
type memory struct {
	limit   int
	credit  int    // what may be allocated before the next census
	live    int    // found by the last census
	granted int    // the credit that it gave
	held    int    // by GoFuncs in progress; see Hold
	epoch   uint32 // the mark of the last census
	active  bool   // a Run is in progress; the host's own allocations never fail
}

// Reserve accounts for n bytes that are about to be allocated, and raises "not
// enough memory" if they do not fit. The machine's own constructors call it.
func (m *Machine) Reserve(n int) {
	m.steps -= n >> 6
	if m.credit -= n; m.credit < 0 {
		m.renewCredit(n)
	}
}

// Hold is Reserve for bytes that a GoFunc keeps where no census can see them.
// They count until Release, or until an error ends the function.
func (m *Machine) Hold(n int) {
	m.Reserve(n)
	m.held += n
}

// Release ends a Hold.
func (m *Machine) Release(n int) { m.held -= n }

func (m *Machine) renewCredit(n int) {
	if !m.active {
		return
	}
	live := m.Measure() + n
	if live > m.limit {
		m.Raise(String("not enough memory"))
	}
	m.settle(live)
}

// settle grants at least a quarter of the limit, so that a script that lives
// near it does not spend its time being measured.
func (m *Machine) settle(live int) {
	m.live, m.granted = live, max(m.limit-live, m.limit/4)
	m.credit = m.granted
}

// Allocated returns the bytes reachable at the last census, plus those allocated since.
func (m *Machine) Allocated() int { return m.live + m.granted - m.credit }

// Measure takes a census, and returns the bytes that scripts can reach.
func (m *Machine) Measure() int {
	c := m.newCensus()
	c.bytes = m.held
	c.addTable(m.globals)
	c.addTable(m.stringMeta)
	c.addThread(&m.thread)
	for co := m.running; co != nil; co = co.resumer {
		c.add(co.Value())
	}
	m.completeCensus(&c)
	if c.bytes <= m.limit {
		m.settle(c.bytes)
	} else {
		m.credit = 0
	}
	return c.bytes
}

// Weigh returns the bytes that are reachable from a list, apart from read-only tables, and whether a
// script that can reach its items could store anything in them. All of that will outlive a Recycle.
func (m *Machine) Weigh(list *Table) (bytes int, writable bool) {
	c := m.newCensus()
	c.skipsReadOnly = true
	c.scan(list.Value())
	m.completeCensus(&c)
	return c.bytes, c.containers > 1
}

func (m *Machine) newCensus() census {
	m.reuse.abandon()
	m.epoch++
	return census{epoch: m.epoch, seen: map[unsafe.Pointer]int{}}
}

func (m *Machine) completeCensus(c *census) {
	for len(c.pending) > 0 {
		v, before := c.pending[len(c.pending)-1], c.bytes
		c.pending = c.pending[:len(c.pending)-1]
		c.scan(v)
		m.StepBytes(c.bytes - before)
	}
}

// census adds up what is reachable, without recursion.
type census struct {
	epoch   uint32
	bytes   int
	pending []Value                // marked, and yet to be scanned
	seen    map[unsafe.Pointer]int // the sizes of what has no mark: long strings and chunks

	skipsReadOnly bool
	containers    int // tables, cells and coroutines
}

// shortString is the length up to which a string is counted at every mention,
// which is cheaper than remembering it.
const shortString = 64

func (c *census) add(v Value) {
	var mark *uint32
	switch v.Kind() {
	case KindString:
		if n := len(v.str()); n <= shortString {
			c.bytes += n
		} else {
			c.addOnce(v.p, n)
		}
		return
	case KindTable:
		if c.skipsReadOnly && v.table().readOnly {
			return
		}
		mark = &v.table().mark
	case KindFunction:
		mark = &v.function().mark
	case KindCoroutine:
		mark = &v.Coroutine().mark
	case kindCell:
		mark = &v.cell().mark
	default:
		return
	}
	if *mark != c.epoch {
		*mark = c.epoch
		c.pending = append(c.pending, v)
	}
}

func (c *census) addOnce(p unsafe.Pointer, size int) {
	if counted := c.seen[p]; size > counted {
		c.bytes += size - counted
		c.seen[p] = size
	}
}

func (c *census) addAll(values []Value) {
	for _, v := range values {
		c.add(v)
	}
}

func (c *census) addTable(t *Table) {
	if t != nil {
		c.add(t.Value())
	}
}

func (t *thread) bytes() int {
	return coroutineBytes + len(t.stack)*valueBytes + cap(t.frames)*frameBytes
}

// addThread also drops what finished calls left above the live part of the
// stack, which Go's collector would otherwise keep.
func (c *census) addThread(t *thread) {
	c.bytes += t.bytes()
	end := t.top
	if t.frame != nil && t.frame.fn.proto != nil {
		end = max(end, t.frame.base+t.frame.fn.proto.size)
	}
	c.addAll(t.stack[:end])
	clear(t.stack[end:])
	clear(t.frames[len(t.frames):cap(t.frames)])
}

func (c *census) scan(v Value) {
	if !v.isFunction() {
		c.containers++
	}
	switch v.Kind() {
	case KindTable:
		t := v.table()
		c.bytes += tableBytes + int(t.inline) + cap(t.array)*valueBytes + len(t.nodes)*nodeBytes
		c.addTable(t.meta)
		c.addAll(t.array)
		for i := range t.nodes {
			c.add(t.nodes[i].key)
			c.add(t.nodes[i].value)
		}
	case KindFunction:
		fn := v.function()
		c.bytes += functionBytes + len(fn.upvalues)*valueBytes
		c.addAll(fn.upvalues)
		if fn.proto != nil {
			c.addOnce(unsafe.Pointer(fn.proto.chunk), fn.proto.chunk.size)
		}
	case KindCoroutine:
		c.addThread(&v.Coroutine().parked)
	default:
		c.bytes += cellBytes
		c.add(v.cell().value)
	}
}
