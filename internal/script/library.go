package script

import (
	"strings"
	"sync/atomic"
	"time"

	"github.com/sorrel-db/sorrel/internal/lua"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// A Library is a set of functions that share their locals. Its exported fields never change.
type Library struct {
	Name, Source string
	Functions    []*Function // in the order of registration
	// Lock names a key that stands for the library. Whoever calls a function must hold it.
	Lock []byte

	chunk      *lua.Chunk
	machine    atomic.Pointer[machine] // nil during a lease, after a call that panicked, and once it has left the catalog
	loadedSize int64
}

// A Function is what FCALL calls. It never changes.
type Function struct {
	Traits
	Description *string
	Library     *Library
	index       int // of its callback in the machine's list
}

// NewLibrary compiles a library and runs its body, for no longer than a timeout
// unless that is 0. Nobody can call it until it is in the engine's catalog.
func (e *Engine) NewLibrary(source string, timeout time.Duration, meter Meter) (*Library, error) {
	name, body, err := parseLibraryHeader(source)
	if err != nil {
		return nil, err
	}
	meter.Spend(len(body) * compileCost)
	chunk, tree, err := lua.CompileWithSyntax("@user_function", body)
	if err != nil {
		return nil, resp.Errorf("ERR Error compiling function: %v", err)
	}
	m, functions, err := e.instantiate(chunk, timeout, meter)
	if err != nil {
		return nil, err
	}
	l := &Library{
		Name: name, Source: source, Functions: functions, Lock: []byte("\x00library " + name),
		chunk: chunk, loadedSize: int64(m.bareSize + m.librarySize),
	}
	l.machine.Store(m)
	roams := libraryRoams(tree, e.opts.MayRoam)
	for _, f := range functions {
		f.Library, f.Roams = l, roams
	}
	return l, nil
}

// A Lease keeps a function's machine from passing to another library.
type Lease struct {
	function *Function
	machine  *machine
}

// Lease is for one who holds the library's Lock, and will call End. It is
// good for a call if the function is still in the catalog afterwards.
func (f *Function) Lease() Lease { return Lease{f, f.Library.machine.Swap(nil)} }

// End gives the machine back to the library.
func (l *Lease) End() { l.function.Library.machine.Store(l.machine) }

// Call runs a function. It writes one reply or returns an error.
func (e *Engine) Call(l *Lease, r *Request) (err error) {
	f, m := l.function, l.machine
	if m == nil {
		if m, _, err = e.instantiate(f.Library.chunk, 0, r.Host); err != nil {
			return err
		}
	}
	l.machine = nil // and so it stays after a panic
	m.run = Run{Request: *r, Traits: &f.Traits, kind: KindFunction}
	err = m.execute(m.callbacks.GetInt(f.index))
	l.machine = m
	return err
}

// register is redis.register_function.
func (m *machine) register(*lua.Machine) int {
	l := m.loading
	m.require(l != nil, "ERR redis.register_function can only be called on FUNCTION LOAD command")
	m.require(m.NumArgs() == 1 || m.NumArgs() == 2, "ERR wrong number of arguments to redis.register_function")
	f, callback := &Function{index: len(l.functions) + 1}, m.Arg(2)
	if m.NumArgs() == 1 {
		callback = m.readRegistration(f)
	} else {
		f.Name = m.requireText(m.Arg(1), "ERR first argument to redis.register_function must be a string")
		m.require(callback.Kind() == lua.KindFunction, "ERR second argument to redis.register_function must be a function")
	}
	m.require(isName(f.Name), errBadName)
	m.require(!l.taken[f.Name], "ERR Function already exists in the library")
	l.taken[f.Name], l.functions = true, append(l.functions, f)
	m.RawSet(m.callbacks, lua.Int(f.index), callback)
	return 0
}

// readRegistration fills in a function from a table of named arguments, and returns its callback.
func (m *machine) readRegistration(f *Function) (callback lua.Value) {
	t, named := m.Arg(1).Table(), false
	m.require(t != nil, "ERR calling redis.register_function with a single argument is only applicable to Lua table (representing named arguments).")
	for key, v, next := t.Entry(0); next != 0; key, v, next = t.Entry(next) {
		switch strings.ToLower(m.requireText(key, "ERR named argument key given to redis.register_function is not a string")) {
		case "function_name":
			f.Name, named = m.requireText(v, "ERR function_name argument given to redis.register_function must be a string"), true
		case "description":
			f.Description = new(m.requireText(v, "ERR description argument given to redis.register_function must be a string"))
		case "callback":
			m.require(v.Kind() == lua.KindFunction, "ERR callback argument given to redis.register_function must be a function")
			callback = v
		case "flags":
			m.require(v.Table() != nil, "ERR flags argument to redis.register_function must be a table representing function flags")
			for i := 1; !v.Table().GetInt(i).IsNil(); i++ {
				const unknown = "ERR unknown flag given"
				m.require(f.Flags.add(strings.ToLower(m.requireText(v.Table().GetInt(i), unknown))), unknown)
			}
		default:
			m.fail(resp.Error("ERR unknown argument given to redis.register_function"))
		}
	}
	m.require(named, "ERR redis.register_function must get a function name argument")
	m.require(!callback.IsNil(), "ERR redis.register_function must get a callback argument")
	return callback
}

// requireText returns a string or a number as text, which counts against the memory limit for good.
func (m *machine) requireText(v lua.Value, otherwise resp.Error) string {
	text, ok := v.ToString()
	m.require(ok, otherwise)
	m.Hold(len(text))
	m.Step(1)
	return text
}
