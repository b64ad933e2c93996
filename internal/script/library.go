package script

import (
	"slices"
	"strings"
	"time"

	"github.com/sorrel-db/sorrel/internal/lua"
	"github.com/sorrel-db/sorrel/internal/lua/stdlib"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// A Library is a set of functions that share their locals. Its exported fields never change.
type Library struct {
	Name, Source string
	Functions    []*Function // in the order of registration
	// Lock names a key that stands for the library. Whoever calls a function must hold it.
	Lock []byte

	chunk      *lua.Chunk
	machine    *machine // nil during a call, and so after one that panicked
	loadedSize int64
}

// A Function is what FCALL calls. It never changes.
type Function struct {
	Traits
	Description *string
	Library     *Library
	index       int // of its callback in the machine's kept table
}

// loading is a run of a library's body.
type loading struct {
	meter     Meter
	deadline  time.Time // zero if there is none
	functions []*Function
	taken     map[string]bool
}

// NewLibrary compiles a library and runs its body, for no longer than a timeout
// unless that is 0. Nobody can call it until it is in the engine's catalog.
func (e *Engine) NewLibrary(source string, timeout time.Duration, meter Meter) (*Library, error) {
	name, body, err := parseLibraryHeader(source)
	if err != nil {
		return nil, err
	}
	const machineCost = 64 << 10
	meter.Spend(machineCost + len(body)*compileCost)
	l := &Library{Name: name, Source: source, Lock: []byte("\x00library " + name)}
	if l.chunk, err = lua.Compile("@user_function", body); err != nil {
		return nil, resp.Errorf("ERR Error compiling function: %v", err)
	}
	if l.machine, l.Functions, err = e.instantiate(l.chunk, timeout, meter); err != nil {
		return nil, err
	}
	roams := libraryRoams(l.chunk.Syntax(), e.opts.MayRoam)
	for _, f := range l.Functions {
		f.Library, f.Roams = l, roams
	}
	l.loadedSize = int64(l.machine.Measure())
	return l, nil
}

// instantiate runs a library's body in a new machine, with globals that only let it register functions.
func (e *Engine) instantiate(chunk *lua.Chunk, timeout time.Duration, meter Meter) (*machine, []*Function, error) {
	m := e.newMachine()
	runtimeGlobals, globals := m.Globals(), m.NewTable(0, 1)
	m.seal(runtimeGlobals)
	api := m.newAPI([]stdlib.Func{{Name: "register_function", Run: m.register}})
	m.forbidMissing(api)
	m.set(globals, "redis", api.Value())
	m.seal(globals)

	l := &loading{meter: meter, taken: map[string]bool{}}
	if timeout > 0 {
		l.deadline = time.Now().Add(timeout)
	}
	m.loading = l
	m.SetGlobals(globals)
	_, err := m.Run(m.NewFunction(func(*lua.Machine) int {
		m.Call(m.Load(chunk))
		return 0
	}, m.kept.Value()))
	m.SetGlobals(runtimeGlobals)
	m.loading = nil
	switch {
	case err != nil:
		text, _ := describe(err)
		return nil, nil, resp.Errorf("ERR Error registering functions: %s", text)
	case len(l.functions) == 0:
		return nil, nil, resp.Error("ERR No functions registered")
	}
	return m, slices.Clip(l.functions), nil
}

func (m *machine) pollLoading() error {
	m.loading.meter.Spend(pollCost)
	switch deadline := m.loading.deadline; {
	case m.engine.abandon.Load() != nil:
		return errStopping
	case !deadline.IsZero() && time.Now().After(deadline):
		return resp.Error("ERR FUNCTION LOAD timeout")
	}
	return nil
}

// Call runs a function, whose library's Lock the caller holds. It writes one reply or returns an error.
func (e *Engine) Call(f *Function, r *Request) (err error) {
	m := f.Library.machine
	if m == nil {
		if m, _, err = e.instantiate(f.Library.chunk, 0, r.Host); err != nil {
			return err
		}
	}
	f.Library.machine = nil
	m.run = Run{Request: *r, Traits: &f.Traits, kind: KindFunction}
	err = m.execute(m.kept.GetInt(f.index))
	e.headroom.consider(m)
	f.Library.machine = m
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
	m.RawSet(m.kept, lua.Int(f.index), callback)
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
