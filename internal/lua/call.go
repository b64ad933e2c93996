package lua

// frame is a call in progress.
type frame struct {
	fn        *function
	at        *instruction // what a Lua function is running
	slot      int          // where the function was, and its results go
	base      int          // its first register or argument
	args      int          // a Go function's arguments; a Lua function's extra ones, just below base
	tailCalls int          // callers that it has replaced
	want      uint8        // results, or multi
	fromGo    bool         // its return ends execute
}

// call runs the function in a slot with the values above it as arguments, and
// leaves its results from that slot on.
func (m *Machine) call(slot int, want uint8) {
	m.deepen()
	m.Step(1)
	if m.begin(slot, want) {
		m.frame.fromGo = true
		m.execute()
	}
	m.goDepth--
}

func (m *Machine) deepen() {
	if m.goDepth++; m.goDepth >= MaxGoDepth {
		m.fault("C stack overflow")
	}
}

// begin starts a call. It reports true for a Lua function, which is left for
// execute to run. A Go function has finished, unless it yielded.
func (m *Machine) begin(slot int, want uint8) bool {
	fn := m.callee(slot)
	if fn.proto != nil {
		m.enter(fn, slot, want)
		return true
	}
	m.callGo(fn, slot, want)
	return false
}

func (m *Machine) callGo(fn *function, slot int, want uint8) {
	f := m.pushFrame()
	f.fn, f.slot, f.base, f.args, f.want, f.tailCalls = fn, slot, slot+1, m.top-slot-1, want, 0
	f.at = nil // or an earlier call's code stays alive, uncounted
	switch n := fn.native(m); {
	case m.yielding:
	case n == 1 && want == 1:
		m.stack[slot] = m.stack[m.top-1]
		m.popFrame()
	default:
		m.finish(m.top-n, n)
	}
}

func (m *Machine) callee(slot int) *function {
	if v := m.stack[slot]; v.isFunction() {
		return v.function()
	}
	return m.callHandler(slot)
}

// callHandler puts the __call handler of the value in a slot before that value.
func (m *Machine) callHandler(slot int) *function {
	v := m.stack[slot]
	handler := m.Metafield(v, eventCall)
	if !handler.isFunction() {
		m.operandFault("call", v, slot-m.frame.base)
	}
	m.Push(Value{})
	copy(m.stack[slot+1:m.top], m.stack[slot:])
	m.stack[slot] = handler
	return handler.function()
}

// enter pushes the frame of a Lua function.
func (m *Machine) enter(fn *function, slot int, want uint8) {
	p := fn.proto
	base, args, extra := slot+1, m.top-slot-1, 0
	if p.isVararg && args > p.params {
		base, extra = m.top, args-p.params
	}
	m.steps -= len(p.code) / instructionsPerStep
	m.ensure(base + p.size)
	f := m.pushFrame() // it may take a census, which would clear parameters put above the top
	if extra > 0 {
		copy(m.stack[base:base+p.params], m.stack[slot+1:])
	}
	for i := args; i < p.params; i++ {
		m.stack[base+i] = Value{}
	}
	f.fn, f.at, f.slot, f.base, f.args = fn, &p.code[0], slot, base, extra
	f.want, f.tailCalls, f.fromGo = want, 0, false
}

// pushFrame adds a frame, which the caller fills in.
func (m *Machine) pushFrame() *frame {
	n := len(m.frames)
	if n == cap(m.frames) {
		m.growFrames()
	}
	m.frames = m.frames[:n+1]
	m.frame = &m.frames[n]
	return m.frame
}

func (m *Machine) growFrames() {
	n := len(m.frames)
	if n >= MaxCallDepth {
		m.fault("stack overflow")
	}
	m.Reserve(n * frameBytes)
	m.frames = append(make([]frame, 0, min(2*n, MaxCallDepth)), m.frames...)
}

func (m *Machine) popFrame() {
	n := len(m.frames) - 1
	m.frame = &m.frames[n-1]
	m.frames = m.frames[:n]
}

// finish ends the running call, whose results are the n values from first on.
func (m *Machine) finish(first, n int) {
	slot, want := m.frame.slot, int(m.frame.want)
	m.popFrame()
	if want == multi {
		want = n
		m.steps -= n / slotsPerStep
	}
	stack := m.stack
	for i := range want {
		if i < n {
			stack[slot+i] = stack[first+i]
		} else {
			stack[slot+i] = Value{}
		}
	}
	m.top = slot + want
}

// tailCall is begin for a call that takes over the running frame.
func (m *Machine) tailCall(slot int) bool {
	fn := m.callee(slot)
	if fn.proto == nil {
		return m.begin(slot, multi)
	}
	old := *m.frame
	m.ensure(m.top + fn.proto.size) // it may fail, so it precedes the change
	m.top = old.slot + copy(m.stack[old.slot:], m.stack[slot:m.top])
	m.popFrame()
	m.enter(fn, old.slot, old.want)
	m.frame.fromGo, m.frame.tailCalls = old.fromGo, old.tailCalls+1
	return true
}
