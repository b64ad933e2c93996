package lua

import (
	"cmp"
	"slices"
)

// The limits of a running script. Package syntax has those of its text.
const (
	DefaultMemoryLimit = 1 << 30
	MaxCallDepth       = 20_000 // calls in progress in one coroutine
	MaxGoDepth         = 200    // nested calls from Go into Lua: pcall, metamethods, resume
	MaxGoValues        = 8000   // a Go function's arguments and results together
	HookInterval       = 10_000 // steps; a step is about one turn of a small loop
)

// How much of the cheapest work makes a step.
const (
	bytesPerStep = 32
	slotsPerStep = 8
)

// Options configure a Machine.
type Options struct {
	// MemoryLimit bounds the bytes that scripts can reach, and is at most 2 GiB.
	// Zero means DefaultMemoryLimit.
	MemoryLimit int
	// Hook, if set, is called every HookInterval steps of a Run. An error from it
	// ends the run as Abort does.
	Hook func() error
}

// Machine runs Lua functions. It is not safe for concurrent use.
type Machine struct {
	thread     // the one that is running
	steps  int // left until the hook
	memory

	hook       func() error
	afterRun   []func()
	globals    *Table
	stringMeta *Table
	goDepth    int
	running    *Coroutine // nil on the main thread
	yielding   bool
	results    []Value // of the last Run
	scratch    []byte  // lent to one Buffer at a time

	recent *recent // nil until a decoder needs it
	reuse  reuse

	nextFunc, ipairsFunc Value
}

// thread is a stack of calls.
type thread struct {
	stack  []Value // always a whole window of registers longer than high
	high   int     // no slot from here up has been used
	top    int     // the end of a Go function's values, or of a multi
	frames []frame // the first stands for the host
	frame  *frame  // the last
}

// New returns a machine with no globals.
func New(options Options) *Machine {
	m := &Machine{thread: newThread(), hook: options.Hook, steps: HookInterval}
	m.limit = min(cmp.Or(options.MemoryLimit, DefaultMemoryLimit), 1<<31)
	m.settle(0)
	m.globals = m.NewTable(0, 2)
	m.nextFunc, m.ipairsFunc = m.NewFunction(nextEntry), m.NewFunction(nextItem)
	return m
}

func newThread() thread {
	t := thread{stack: make([]Value, len(registers{})+32), frames: make([]frame, 1, 4)}
	t.frames[0].fn = &function{}
	t.frame = &t.frames[0]
	return t
}

// Globals returns the table of globals.
func (m *Machine) Globals() *Table { return m.globals }

// SetGlobals replaces the table of globals, for every function of the machine.
func (m *Machine) SetGlobals(t *Table) { m.globals = t }

// SetStringMetatable sets the metatable that all strings share.
func (m *Machine) SetStringMetatable(t *Table) { m.stringMeta = t }

// AfterRun has reset called at the end of every Run, for a library to forget what
// one script must not leave for the next.
func (m *Machine) AfterRun(reset func()) { m.afterRun = append(m.afterRun, reset) }

// Load returns a function that runs a chunk. It may be kept and run many
// times, until Recycle.
func (m *Machine) Load(chunk *Chunk) Value {
	m.Reserve(functionBytes)
	fn := m.newClosure(0)
	fn.proto = chunk.main
	return object(KindFunction, fn)
}

// Run calls fn from outside any script. The slice of results is valid until the
// next Run. The error is an *Error, and leaves the machine fit for use.
// Any other panic in a GoFunc passes through, and the machine must be dropped.
func (m *Machine) Run(fn Value, args ...Value) ([]Value, error) {
	m.steps, m.active = HookInterval, true
	err := m.protect(1, 0, func() {
		m.Push(fn)
		m.Push(args...)
		clear(m.results) // only now, as args may be the last results
		m.call(0, multi)
		m.results = append(m.results[:0], m.stack[:m.top]...)
	})
	m.active = false
	for _, reset := range m.afterRun {
		reset()
	}
	const keptStack = 1 << 14
	if len(m.stack) > keptStack {
		m.thread = newThread()
	}
	clear(m.stack[:m.high])
	clear(m.frames[1:min(cap(m.frames), 1+m.high)]) // each call took a slot or more
	m.top, m.high = 0, 0
	if err != nil {
		return nil, err
	}
	return m.results, nil
}

// Call calls fn from a GoFunc and returns its first result, or nil.
func (m *Machine) Call(fn Value, args ...Value) Value {
	at := m.top
	m.Push(fn)
	m.Push(args...)
	m.call(at, 1)
	m.top = at
	return m.stack[at]
}

// PCall calls fn from a GoFunc and catches its errors, though not an Abort. It
// pushes the results and returns their number.
func (m *Machine) PCall(fn Value, args ...Value) (int, *Error) {
	at := m.top
	m.Push(fn)
	m.Push(args...) // outside the closure, where args would keep an outgrown stack alive
	err := m.protect(len(m.frames), at, func() { m.call(at, multi) })
	if err != nil && err.Cause != nil {
		panic(err)
	}
	return m.top - at, err
}

// protect runs body. After an error it unwinds the frames to depth and the stack to top.
func (m *Machine) protect(depth, top int, body func()) (err *Error) {
	goDepth, held := m.goDepth, m.held
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *Error:
			err = r
			clear(m.frames[depth:])
			m.frames, m.frame = m.frames[:depth], &m.frames[depth-1]
			m.top, m.goDepth, m.held = top, goDepth, held
		default:
			panic(r)
		}
	}()
	body()
	return nil
}

// Step counts n steps of work. A GoFunc that may run long calls it as it goes.
func (m *Machine) Step(n int) {
	if m.steps -= n; m.steps < 0 {
		m.poll()
	}
}

// StepBytes counts the work of scanning or copying n bytes.
func (m *Machine) StepBytes(n int) { m.Step(n / bytesPerStep) }

func (m *Machine) poll() {
	m.steps = HookInterval
	m.reuse.abandon()
	if m.hook == nil || !m.active {
		return
	}
	if err := m.hook(); err != nil {
		m.Abort(err)
	}
}

// ensure makes the stack usable below end. It may move the stack.
func (m *Machine) ensure(end int) {
	if end > m.high {
		m.extend(end)
	}
}

func (m *Machine) extend(end int) {
	if need := end + len(registers{}); need > len(m.stack) {
		m.Reserve(need * valueBytes)
		m.stack = slices.Grow(m.stack, need+need/2-len(m.stack))
		m.stack = m.stack[:cap(m.stack)]
	}
	m.high = end
}
