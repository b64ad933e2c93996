package lua

import "github.com/sorrel-db/sorrel/internal/lua/syntax"

// perform does an instruction that may call, allocate or fail, and returns the
// one to run next.
func (m *Machine) perform(in *instruction) *instruction {
	f, r := m.frame, m.window()
	if in.op != opSetList || in.b != multi {
		m.top = f.base + f.fn.proto.size
	}
	m.Step(1)
	switch in.op {
	case opLoop, opForLoop:
		return in // it came only to have the hook called
	case opForPrep:
		m.prepareLoop(r[in.a:])
		return in.skip(in.j)
	case opForCall:
		m.Step(in.loopSteps())
		if m.iterate(in) {
			return in.skip(in.j)
		}
	case opEq:
		return in.branch(m.equal(r[in.a], r[in.b]))
	case opLt:
		return in.branch(m.Less(r[in.a], r[in.b]))
	case opLe:
		return in.branch(m.lessOrEqual(r[in.a], r[in.b]))
	case opLtK, opLeK:
		m.orderFault(r[in.a], *in.k)
	case opGtK, opGeK:
		m.orderFault(*in.k, r[in.a])
	case opSetGlobal:
		m.setIndex(m.globals.Value(), *in.k, r[in.c], noRegister)
	case opSetIndex:
		m.setIndex(r[in.a], r[in.b], r[in.c], int(in.a))
	case opSetField:
		m.setIndex(r[in.a], *in.k, r[in.c], int(in.a))
	case opSetList:
		m.setList(r[in.a].table(), in)
	case opVararg:
		m.spreadVarargs(in)
	case opClosure:
		m.makeClosure(in)
	case opNewTable:
		r[in.a] = m.NewTable(int(in.j), int(in.k.float())).Value()
	case opMethod:
		receiver := r[in.b]
		method := m.index(receiver, *in.k, int(in.b))
		r = m.window()
		r[in.a], r[in.a+1] = method, receiver
	default:
		v := m.evaluate(in, r)
		m.window()[in.a] = v
	}
	return in.skip(1)
}

// evaluate computes what an instruction puts in its register A.
func (m *Machine) evaluate(in *instruction, r *registers) Value {
	switch in.op {
	case opBox:
		m.Reserve(cellBytes)
		return object(kindCell, &cell{value: r[in.a]})
	case opGetGlobal:
		return m.index(m.globals.Value(), *in.k, noRegister)
	case opGetIndex:
		return m.index(r[in.b], r[in.c], int(in.b))
	case opGetField, opGetIndexK:
		return m.index(r[in.b], *in.k, int(in.b))
	case opArgTable:
		t := m.NewList(m.varargs()...)
		m.RawSet(t, String("n"), Int(m.frame.args))
		return t.Value()
	case opLength:
		if t := r[in.b].Table(); t != nil {
			return Int(t.Len())
		}
		if !r[in.b].isString() {
			m.operandFault("get length of", r[in.b], int(in.b))
		}
		return Int(len(r[in.b].str()))
	case opConcat:
		return m.concat(int(in.b), int(in.c))
	case opNegate:
		return m.arithmetic(syntax.Neg, r[in.b], r[in.b], in)
	case opAddK, opSubK, opMulK, opDivK, opModK, opPowK:
		return m.arithmetic(syntax.Op(in.op-opAddK), r[in.b], *in.k, in)
	default:
		return m.arithmetic(syntax.Op(in.op-opAdd), r[in.b], r[in.c], in)
	}
}

func (m *Machine) prepareLoop(control []Value) {
	for i, what := range [...]string{"initial value", "limit", "step"} {
		f, ok := m.ToNumber(control[i])
		if !ok {
			m.fault("'for' " + what + " must be a number")
		}
		control[i].setFloat(f)
	}
	control[0].setFloat(control[0].float() - control[2].float())
}

// iterate advances a generic for, and reports whether it goes on.
func (m *Machine) iterate(in *instruction) bool {
	r := m.window()
	fn, state, control := r[in.a], r[in.a+1], r[in.a+2]
	var key, value Value
	done := false
	switch direct := state.isTable() && in.c <= 2; {
	case direct && fn == m.ipairsFunc && control.isNumber():
		key, value = state.table().item(int(control.float()) + 1)
		done = true
	case direct && fn == m.nextFunc:
		key, value, done = state.table().after(control)
	}
	if !done {
		m.top = m.frame.base + int(in.a) + 3
		slot := m.top
		m.Push(fn, state, control)
		m.call(slot, in.c)
		r = m.window()
		key, value = r[in.a+3], r[in.a+4]
	}
	r[in.a+2], r[in.a+3] = key, key
	if in.c > 1 {
		r[in.a+4] = value
	}
	return !key.IsNil()
}

func (m *Machine) setList(t *Table, in *instruction) {
	n, first := m.count(in.a+1, in.b), m.frame.base+int(in.a)+1
	if end := int(in.j) + n; end > len(t.array) {
		m.resize(t, end, len(t.nodes))
	}
	items := t.array[in.j:][:n]
	for i := range items { // for a few, quicker than copy
		items[i] = m.stack[first+i]
	}
}

func (m *Machine) varargs() []Value { return m.stack[m.frame.base-m.frame.args : m.frame.base] }

func (m *Machine) spreadVarargs(in *instruction) {
	first, n := m.frame.base+int(in.a), int(in.c)
	if n == multi {
		n = m.frame.args
		m.Step(n / slotsPerStep)
		m.ensure(first + n)
		m.top = first + n
	}
	dst := m.stack[first : first+n]
	clear(dst[copy(dst, m.varargs()):])
}

func (m *Machine) makeClosure(in *instruction) {
	outer := m.frame.fn
	p := outer.proto.inner[in.j]
	m.Reserve(functionBytes + len(p.captures)*valueBytes)
	fn := m.newClosure(len(p.captures))
	fn.proto = p
	self, r := object(KindFunction, fn), m.window()
	for i, c := range p.captures {
		switch {
		case c.isUpvalue:
			fn.upvalues[i] = outer.upvalues[c.index]
		case c.index == in.a: // a local function that calls itself
			fn.upvalues[i] = self
		default:
			fn.upvalues[i] = r[c.index]
		}
	}
	r[in.a] = self
}

// newClosure returns a function with room for n upvalues, in one allocation if they are few.
func (m *Machine) newClosure(n int) *function {
	switch {
	case m.reuse.lends():
		return m.reuse.function(n)
	case n == 0:
		return new(function)
	case n == 1:
		block := new(withRoom[function, [1]Value])
		block.head.upvalues = block.room[:]
		return &block.head
	case n <= 3:
		block := new(withRoom[function, [3]Value])
		block.head.upvalues = block.room[:n]
		return &block.head
	}
	return &function{upvalues: make([]Value, n)}
}
