package lua

// Status is the state of a coroutine, as coroutine.status names it.
type Status string

// The states of a coroutine.
const (
	Suspended Status = "suspended"
	Running   Status = "running"
	Normal    Status = "normal" // it has resumed another
	Dead      Status = "dead"
)

// Coroutine is a Lua thread. As Lua 5.1 cannot yield across a Go function, it is
// only a stack of values and frames, and an abandoned one is plain garbage.
type Coroutine struct {
	parked  thread // its own thread or, while it runs, its resumer's
	resumer *Coroutine
	status  Status
	goDepth int // the one depth at which it can yield
	mark    uint32
}

// NewCoroutine returns a coroutine that will run fn, which is a Lua function.
func (m *Machine) NewCoroutine(fn Value) *Coroutine {
	co := &Coroutine{parked: newThread(), status: Suspended}
	m.Reserve(co.parked.bytes())
	co.parked.stack[0], co.parked.top, co.parked.high = fn, 1, 1
	return co
}

// Value returns co as a Value.
func (co *Coroutine) Value() Value { return object(KindCoroutine, co) }

// Status returns the state of co.
func (co *Coroutine) Status() Status { return co.status }

// Running returns the running coroutine, or nil on the main thread.
func (m *Machine) Running() *Coroutine { return m.running }

// Resume runs co until it yields or ends. It reports as PCall does.
func (m *Machine) Resume(co *Coroutine, args ...Value) (int, *Error) {
	switch {
	case co.status != Suspended:
		return 0, &Error{Value: String("cannot resume " + string(co.status) + " coroutine")}
	case m.goDepth+1 >= MaxGoDepth:
		return 0, &Error{Value: String("C stack overflow")}
	}
	co.resumer = m.running
	m.switchThread(co, co)
	if co.resumer != nil {
		co.resumer.status = Normal
	}
	err := m.protect(1, 0, func() { m.proceed(co, args) })
	results := m.stack[:m.top]
	co.status = Dead
	if m.yielding {
		results, co.status, m.yielding = m.Args(), Suspended, false
	}
	m.switchThread(co, co.resumer)
	co.resumer = nil
	if co.status == Dead {
		co.parked = thread{}
	}
	if err != nil && err.Cause != nil {
		panic(err)
	}
	return m.Return(results...), err
}

// switchThread exchanges the running thread for the one parked in co.
func (m *Machine) switchThread(co, running *Coroutine) {
	m.thread, co.parked, m.running = co.parked, m.thread, running
	if running != nil {
		running.status = Running
	}
}

// proceed starts the running coroutine, or returns args from its yield.
func (m *Machine) proceed(co *Coroutine, args []Value) {
	m.deepen()
	co.goDepth = m.goDepth
	m.Push(args...)
	if len(m.frames) == 1 {
		m.begin(0, multi)
		m.frame.fromGo = true
	} else {
		m.finish(m.top-len(args), len(args))
		m.frame.at = m.frame.at.skip(1)
	}
	m.execute()
	m.goDepth--
}

// Yield is the GoFunc that suspends the running coroutine, and hands its
// arguments to the resumer.
func Yield(m *Machine) int {
	if m.running == nil || m.running.goDepth != m.goDepth {
		m.fault("attempt to yield across metamethod/C-call boundary")
	}
	m.yielding = true
	return 0
}
