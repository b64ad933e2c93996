package script

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sorrel-db/sorrel/internal/lua"
	"github.com/sorrel-db/sorrel/internal/lua/bit"
	"github.com/sorrel-db/sorrel/internal/lua/cjson"
	"github.com/sorrel-db/sorrel/internal/lua/cmsgpack"
	"github.com/sorrel-db/sorrel/internal/lua/luastruct"
	"github.com/sorrel-db/sorrel/internal/lua/stdlib"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// A machine is a Lua machine in Redis's sandbox. It does one run at a time.
type machine struct {
	*lua.Machine
	engine *Engine
	entry  lua.Value  // the function enter
	kept   *lua.Table // values that only Go refers to, for the memory limit to see
	names  names
	// The globals KEYS and ARGV, in a machine for EVAL.
	keys, argv *lua.Value

	// forgets is set if nothing that a run makes or is given can outlive it.
	forgets bool
	hosting // in a machine for libraries

	run     Run
	failure error    // the error that the run returned as its result
	loading *loading // nil unless a library's body is running

	words     [][]byte // the command being called
	wordsUsed int
	digits    []byte // the text of numbers among them
	replies   resp.Writer
	values    resp.Values // what replies hands over
}

// names are the strings that every run looks up, hashed once.
type names struct{ ok, err, double, bigNumber, verbatim, mapTag, setTag lua.Value }

func newNames() names {
	return names{
		ok: lua.Key("ok"), err: lua.Key("err"), double: lua.Key("double"),
		bigNumber: lua.Key("big_number"), verbatim: lua.Key("verbatim_string"), mapTag: lua.Key("map"), setTag: lua.Key("set"),
	}
}

// newMachine returns a machine whose globals are yet to be sealed.
func (e *Engine) newMachine() *machine {
	m := &machine{engine: e, names: newNames()}
	m.replies = resp.NewWriter(e.opts.Buffers)
	m.replies.Values = &m.values
	m.Machine = lua.New(lua.Options{Hook: m.poll, MemoryLimit: e.memoryLimit})
	m.kept = m.NewTable(0, 0)
	m.entry = m.NewFunction(m.enter, m.kept.Value())
	for _, open := range []func(*lua.Machine){stdlib.Open, cjson.Open, cmsgpack.Open, luastruct.Open, bit.Open} {
		open(m.Machine)
	}
	stdlib.Register(m.Machine, "os", []stdlib.Func{{Name: "clock", Run: m.clock}})
	m.set(m.Globals(), "pcall", m.NewFunction(m.pcall))
	m.set(m.Globals(), "redis", m.runtimeAPI().Value())
	return m
}

func (e *Engine) newEvalMachine() *machine {
	m := e.newMachine()
	stdlib.SetFuncs(m.Machine, m.global("redis"), legacyAPI())
	m.forgets = true
	globals := m.Globals()
	m.set(globals, "KEYS", lua.Bool(false))
	m.set(globals, "ARGV", lua.Bool(false))
	m.seal(globals)
	m.keys, m.argv = globals.Slot(lua.String("KEYS")), globals.Slot(lua.String("ARGV"))
	return m
}

// A machinePool lends machines for EVAL.
type machinePool struct {
	sync.Pool
	size *atomic.Int64 // of all that it has made and that still exist, when they run nothing
}

func (e *Engine) newMachinePool() *machinePool {
	total := new(atomic.Int64)
	return &machinePool{size: total, Pool: sync.Pool{New: func() any {
		m := e.newEvalMachine()
		size := int64(m.Measure())
		total.Add(size)
		runtime.AddCleanup(m, func(size int64) { total.Add(-size) }, size)
		return m
	}}}
}

func (m *machine) global(name string) *lua.Table { return m.Globals().Get(lua.String(name)).Table() }

func (m *machine) set(t *lua.Table, name string, v lua.Value) { m.RawSet(t, lua.String(name), v) }

// seal makes a table of globals read-only, with all that a script can reach from it.
func (m *machine) seal(globals *lua.Table) {
	m.forbidMissing(globals)
	seen := map[*lua.Table]bool{nil: true}
	var freeze func(*lua.Table)
	freeze = func(t *lua.Table) {
		if seen[t] {
			return
		}
		seen[t] = true
		t.SetReadOnly(true)
		freeze(m.Metatable(t.Value()))
		for _, v, next := t.Entry(0); next != 0; _, v, next = t.Entry(next) {
			freeze(v.Table())
		}
	}
	freeze(globals)
	freeze(m.Metatable(lua.String("")))
}

// forbidMissing makes it an error to read what a table lacks.
func (m *machine) forbidMissing(t *lua.Table) {
	meta := m.NewTable(0, 1)
	m.set(meta, "__index", m.NewFunction(func(m *lua.Machine) int {
		name, ok := m.Arg(2).ToString()
		if !ok {
			m.Raisef("Second argument to luaProtectedTableError must be a string or number")
		}
		m.Raisef("Script attempted to access nonexistent global variable '%s'", untilNUL(name))
		return 0
	}))
	m.SetMetatable(t, meta)
}

func (m *machine) clock(*lua.Machine) int {
	return m.Return(lua.Number(time.Since(m.engine.started).Seconds()))
}

// pcall is Lua's, except that of an error reply it returns the text.
func (m *machine) pcall(*lua.Machine) int {
	m.Push(lua.Bool(true))
	fn, args := lua.Bool(true), m.Args() // with nothing to call, Redis tries its own first result
	if len(args) > 0 {
		fn, args = args[0], args[1:]
	}
	n, err := m.PCall(fn, args...)
	if err == nil {
		return 1 + n
	}
	if table := err.Value.Table(); table != nil {
		if text := table.Get(m.names.err); text.Kind() == lua.KindString || text.Kind() == lua.KindNumber {
			return m.Return(lua.Bool(false), text)
		}
	}
	return m.Return(lua.Bool(false), err.Value)
}
