package lua

import (
	"unsafe"

	"github.com/sorrel-db/sorrel/internal/lua/number"
)

// window returns the registers of the running function. Whatever may call or
// allocate may move them.
func (m *Machine) window() *registers {
	return (*registers)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(m.stack)), m.frame.base*valueBytes))
}

// execute runs the top frame until one that Go called returns, or until a yield.
//
// Each case handles what is common and cannot fail, and goes on. The
// rest falls out of the switch to perform, as does a loop or a lookup when the
// hook is due.
//
//nolint:gocognit // one flat switch: a call for each instruction would double the run time
func (m *Machine) execute() {
	in, r := m.frame.at, m.window()
	for {
		switch in.op {
		case opMove:
			r[in.a] = r[in.b]
			goto next
		case opConstant:
			r[in.a] = *in.k
			goto next
		case opUpvalue:
			r[in.a] = m.frame.fn.upvalues[in.b]
			goto next
		case opGetCell:
			r[in.a] = r[in.b].cell().value
			goto next
		case opSetCell:
			r[in.a].cell().value = r[in.b]
			goto next
		case opGetUpCell:
			r[in.a] = m.frame.fn.upvalues[in.b].cell().value
			goto next
		case opSetUpCell:
			m.frame.fn.upvalues[in.a].cell().value = r[in.b]
			goto next

		case opGetGlobal:
			if slot := m.globals.fieldSlot(*in.k); slot != nil && !slot.IsNil() && m.steps >= 0 {
				r[in.a] = *slot
				goto next
			}
		case opGetField:
			if t := r[in.b]; t.isTable() && m.steps >= 0 {
				if v, ok := t.table().settled(t.table().fieldSlot(*in.k)); ok {
					r[in.a] = v
					goto next
				}
			}
		case opGetIndex:
			t, key := r[in.b], r[in.c]
			if !t.isTable() {
				break
			}
			if key.isNumber() {
				if slot := t.table().arraySlot(key.float()); slot != nil && !slot.IsNil() {
					r[in.a] = *slot
					goto next
				}
			} else if key.isShortString() && m.steps >= 0 {
				if v, ok := t.table().settled(t.table().slot(key)); ok {
					r[in.a] = v
					goto next
				}
			}
		case opGetIndexK:
			if t := r[in.b]; t.isTable() {
				if slot := t.table().arraySlot(in.k.float()); slot != nil && !slot.IsNil() {
					r[in.a] = *slot
					goto next
				}
			}
		case opSetIndex:
			if t, key := r[in.a], r[in.b]; t.isTable() && key.isNumber() {
				if slot := t.table().arraySlot(key.float()); t.table().canOverwrite(slot) {
					*slot = r[in.c]
					goto next
				}
			}
		case opSetField:
			if t := r[in.a]; t.isTable() && m.steps >= 0 {
				slot := t.table().fieldSlot(*in.k)
				if slot == nil && t.table().meta == nil && !t.table().readOnly {
					slot = t.table().add(*in.k)
				}
				if t.table().canOverwrite(slot) {
					*slot = r[in.c]
					goto next
				}
			}

		case opAdd:
			if x, y := &r[in.b], &r[in.c]; x.isNumber() && y.isNumber() {
				r[in.a].setFloat(x.float() + y.float())
				goto next
			}
		case opAddK:
			if x := &r[in.b]; x.isNumber() {
				r[in.a].setFloat(x.float() + in.k.float())
				goto next
			}
		case opSub:
			if x, y := &r[in.b], &r[in.c]; x.isNumber() && y.isNumber() {
				r[in.a].setFloat(x.float() - y.float())
				goto next
			}
		case opSubK:
			if x := &r[in.b]; x.isNumber() {
				r[in.a].setFloat(x.float() - in.k.float())
				goto next
			}
		case opMul:
			if x, y := &r[in.b], &r[in.c]; x.isNumber() && y.isNumber() {
				r[in.a].setFloat(x.float() * y.float())
				goto next
			}
		case opMulK:
			if x := &r[in.b]; x.isNumber() {
				r[in.a].setFloat(x.float() * in.k.float())
				goto next
			}
		case opDiv:
			if x, y := &r[in.b], &r[in.c]; x.isNumber() && y.isNumber() {
				r[in.a].setFloat(x.float() / y.float())
				goto next
			}
		case opDivK:
			if x := &r[in.b]; x.isNumber() {
				r[in.a].setFloat(x.float() / in.k.float())
				goto next
			}
		case opMod:
			if x, y := &r[in.b], &r[in.c]; x.isNumber() && y.isNumber() {
				r[in.a].setFloat(number.Mod(x.float(), y.float()))
				goto next
			}
		case opModK:
			if x := &r[in.b]; x.isNumber() {
				r[in.a].setFloat(number.Mod(x.float(), in.k.float()))
				goto next
			}
		case opNegate:
			if x := &r[in.b]; x.isNumber() {
				r[in.a].setFloat(-x.float())
				goto next
			}
		case opNot:
			r[in.a] = Bool(!r[in.b].Truthy())
			goto next
		case opLength:
			if t := r[in.b]; t.isTable() && m.steps >= 0 {
				n := t.table().Len()
				r[in.a].setFloat(float64(n))
				goto next
			}

		case opJump:
			in = in.skip(in.j)
			continue
		case opTest:
			in = in.branch(r[in.a].Truthy())
			continue
		case opEq:
			if x, y := &r[in.a], &r[in.b]; x.isNumber() && y.isNumber() {
				in = in.branch(x.float() == y.float())
				continue
			} else if x.isShortString() {
				in = in.branch(y.isString() && x.str() == y.str())
				continue
			}
		case opLt:
			if x, y := &r[in.a], &r[in.b]; x.isNumber() && y.isNumber() {
				in = in.branch(x.float() < y.float())
				continue
			}
		case opLe:
			if x, y := &r[in.a], &r[in.b]; x.isNumber() && y.isNumber() {
				in = in.branch(x.float() <= y.float())
				continue
			}
		case opEqK:
			if x := &r[in.a]; x.isNumber() {
				in = in.branch(in.k.isNumber() && x.float() == in.k.float())
			} else {
				m.steps -= len(in.k.Bytes()) / bytesPerStep
				in = in.branch(RawEqual(*x, *in.k))
			}
			continue
		case opLtK:
			if x := &r[in.a]; x.isNumber() {
				in = in.branch(x.float() < in.k.float())
				continue
			}
		case opLeK:
			if x := &r[in.a]; x.isNumber() {
				in = in.branch(x.float() <= in.k.float())
				continue
			}
		case opGtK:
			if x := &r[in.a]; x.isNumber() {
				in = in.branch(x.float() > in.k.float())
				continue
			}
		case opGeK:
			if x := &r[in.a]; x.isNumber() {
				in = in.branch(x.float() >= in.k.float())
				continue
			}

		case opLoop:
			if m.steps >= 0 {
				m.steps -= in.loopSteps()
				in = in.skip(in.j)
				continue
			}
		case opForLoop:
			if m.steps < 0 {
				break
			}
			m.steps -= in.loopSteps()
			step, limit := r[in.a+2].float(), r[in.a+1].float()
			i := r[in.a].float() + step
			if step > 0 && i <= limit || !(step > 0) && limit <= i {
				r[in.a].setFloat(i)
				r[in.a+3].setFloat(i)
				in = in.skip(in.j)
				continue
			}
			goto next

		case opForCall:
			if t, i := r[in.a+1], &r[in.a+2]; r[in.a] == m.ipairsFunc && t.isTable() && i.isNumber() && in.c == 2 && m.steps >= 0 {
				index := i.float() + 1
				if slot := t.table().arraySlot(index); slot != nil && !slot.IsNil() {
					m.steps -= in.loopSteps()
					i.setFloat(index)
					r[in.a+3].setFloat(index)
					r[in.a+4] = *slot
					in = in.skip(in.j)
					continue
				}
			}

		case opCall, opTailCall:
			m.frame.at = in
			slot := m.frame.base + int(in.a)
			if in.b != multi {
				m.top = slot + 1 + int(in.b)
			}
			m.Step(1)
			var entered bool
			switch fn := r[in.a]; {
			case in.op == opTailCall:
				entered = m.tailCall(slot)
			case !fn.isFunction():
				entered = m.begin(slot, in.c)
			case fn.function().proto != nil:
				m.enter(fn.function(), slot, in.c)
				entered = true
			default:
				m.callGo(fn.function(), slot, in.c)
			}
			if m.yielding {
				return
			}
			in, r = m.frame.at, m.window()
			if entered {
				continue
			}
			goto next
		case opReturn:
			f := m.frame
			if in.b == 1 && f.want == 1 {
				m.stack[f.slot] = r[in.a]
				m.popFrame()
			} else {
				m.finish(f.base+int(in.a), m.count(in.a, in.b))
			}
			if f.fromGo {
				return
			}
			in, r = m.frame.at, m.window()
			goto next
		default:
		}
		m.frame.at = in
		in = m.perform(in)
		r = m.window()
		continue
	next:
		in = in.skip(1)
	}
}

// branch returns the instruction that follows a test with the given outcome.
func (in *instruction) branch(outcome bool) *instruction {
	if outcome == (in.c != 0) {
		return in.skip(in.j)
	}
	return in.skip(1)
}

// settled returns the value of a slot of t, which may be nil, unless a metamethod may have a say.
func (t *Table) settled(slot *Value) (v Value, ok bool) {
	if slot != nil {
		v = *slot
	}
	return v, !v.IsNil() || t.meta == nil
}

// canOverwrite reports whether a store to a slot of t, which may be nil, needs no more ado.
func (t *Table) canOverwrite(slot *Value) bool {
	return slot != nil && !t.readOnly && (t.meta == nil || !slot.IsNil())
}

// count resolves an instruction's count of the values from a register on.
func (m *Machine) count(first, n uint8) int {
	if n == multi {
		return m.top - m.frame.base - int(first)
	}
	return int(n)
}

// loopSteps returns the cost of the body over which in jumps back.
func (in *instruction) loopSteps() int { return 1 - int(in.j)/instructionsPerStep }
