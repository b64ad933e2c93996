package script

import (
	"slices"
	"time"

	"github.com/sorrel-db/sorrel/internal/lua"
	"github.com/sorrel-db/sorrel/internal/lua/stdlib"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// machineCost is that of building a machine, in the units of Spend.
const machineCost = 64 << 10

// hosting is what a machine needs to serve one library after another.
// All that they have in common is sealed, as it is for scripts.
type hosting struct {
	bodyGlobals *lua.Table // which only let a library's body register functions
	loader      lua.Value  // calls its argument
	bareSize    int

	callbacks   *lua.Table // the only way to the library's state
	librarySize int        // when it was loaded
}

// loading is a run of a library's body.
type loading struct {
	meter     Meter
	deadline  time.Time // zero if there is none
	functions []*Function
	taken     map[string]bool
}

func (e *Engine) newLibraryMachine() *machine {
	m := e.newMachine()
	m.seal(m.Globals())
	api := m.newAPI([]stdlib.Func{{Name: "register_function", Run: m.register}})
	m.forbidMissing(api)
	m.bodyGlobals = m.NewTable(0, 1)
	m.set(m.bodyGlobals, "redis", api.Value())
	m.seal(m.bodyGlobals)
	m.loader = m.NewFunction(func(m *lua.Machine) int {
		m.Call(m.Arg(1))
		return 0
	}, m.kept.Value())
	m.bareSize = m.Measure()
	m.vacate()
	return m
}

// vacate lets go of a library.
func (m *machine) vacate() {
	m.callbacks = m.NewTable(0, 0)
	m.RawSet(m.kept, lua.Int(1), m.callbacks.Value())
}

// spare keeps a machine that no library needs any more.
func (e *Engine) spare(m *machine) {
	m.vacate()
	e.spares.Put(m)
}

// instantiate runs a library's body in a machine of its own.
func (e *Engine) instantiate(chunk *lua.Chunk, timeout time.Duration, meter Meter) (*machine, []*Function, error) {
	m, ok := e.spares.Get().(*machine)
	if !ok {
		meter.Spend(machineCost)
		m = e.newLibraryMachine()
	}
	functions, err := m.runBody(chunk, timeout, meter)
	if err != nil {
		e.spare(m)
		return nil, nil, err
	}
	size, hasState := m.Weigh(m.callbacks)
	m.librarySize, m.forgets = size, !hasState
	return m, functions, nil
}

func (m *machine) runBody(chunk *lua.Chunk, timeout time.Duration, meter Meter) ([]*Function, error) {
	l, globals := &loading{meter: meter, taken: map[string]bool{}}, m.Globals()
	if timeout > 0 {
		l.deadline = time.Now().Add(timeout)
	}
	m.loading = l
	m.SetGlobals(m.bodyGlobals)
	_, err := m.Run(m.loader, m.Load(chunk))
	m.SetGlobals(globals)
	m.loading = nil
	switch {
	case err != nil:
		text, _ := describe(err)
		return nil, resp.Errorf("ERR Error registering functions: %s", text)
	case len(l.functions) == 0:
		return nil, resp.Error("ERR No functions registered")
	}
	return slices.Clip(l.functions), nil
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
