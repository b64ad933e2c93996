package lua

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
)

// Error is a Lua error, or the end of an aborted script.
type Error struct {
	// Value is what was raised, which may be of any kind.
	Value Value
	// Position is the line that the innermost Lua function was running.
	Position Position
	// Cause is the error given to Abort or returned by the hook, or else nil.
	Cause error
}

func (e *Error) Error() string { return e.Value.String() }

func (e *Error) Unwrap() error { return e.Cause }

// Position is a line of a chunk. The zero Position means none.
type Position struct {
	Chunk string // the name given to Compile
	Line  int
}

// prefix returns the position as messages start with it.
func (p Position) prefix() string {
	if p.Line == 0 {
		return ""
	}
	return shortName(p.Chunk, 60) + ":" + strconv.Itoa(p.Line) + ": "
}

func (f *frame) position() Position {
	p := f.fn.proto
	if p == nil {
		return Position{}
	}
	return Position{p.chunk.name, int(p.lines[p.pc(f.at)])}
}

// Position returns the line that the innermost Lua function is running.
func (m *Machine) Position() Position {
	for i := len(m.frames) - 1; i > 0; i-- {
		if f := &m.frames[i]; f.fn.proto != nil {
			return f.position()
		}
	}
	return Position{}
}

// Where returns "chunk:line: " for a call in progress, or "" if it is not to a
// Lua function. Level 0 is the running function, 1 its caller, and so on.
func (m *Machine) Where(level int) string {
	for i := len(m.frames) - 1; i > 0 && level >= 0; i-- {
		if level == 0 {
			return m.frames[i].position().prefix()
		}
		level -= 1 + m.frames[i].tailCalls
	}
	return ""
}

// Raise raises v as an error. It does not return.
func (m *Machine) Raise(v Value) { panic(&Error{Value: v, Position: m.Position()}) }

// Raisef raises a message from a GoFunc, after the position of its caller. It
// does not return.
func (m *Machine) Raisef(format string, args ...any) {
	m.Raise(m.NewString(m.Where(1) + fmt.Sprintf(format, args...)))
}

// Abort ends the script with an error that only Run catches. It does not return.
func (m *Machine) Abort(cause error) {
	panic(&Error{Value: String(cause.Error()), Position: m.Position(), Cause: cause})
}

// fault raises an error of the language itself.
func (m *Machine) fault(message string) { m.Raise(m.NewString(m.Where(0) + message)) }

const noRegister = -1

// nameOf returns what the running instruction calls a register, if anything.
func (f *frame) nameOf(register int) (kind, name string) {
	p := f.fn.proto
	if p == nil {
		return "", ""
	}
	pc := int32(p.pc(f.at))
	i, _ := slices.BinarySearchFunc(p.names, pc, func(n operandName, pc int32) int { return cmp.Compare(n.pc, pc) })
	for ; i < len(p.names) && p.names[i].pc == pc; i++ {
		if n := p.names[i]; int(n.register) == register {
			return n.role.String(), n.name
		}
	}
	return "", ""
}

func (m *Machine) operandFault(action string, v Value, register int) {
	if kind, name := m.frame.nameOf(register); kind != "" {
		m.fault(fmt.Sprintf("attempt to %s %s '%s' (a %s value)", action, kind, name, v.Kind()))
	}
	m.fault(fmt.Sprintf("attempt to %s a %s value", action, v.Kind()))
}

func (m *Machine) orderFault(a, b Value) {
	if a.Kind() == b.Kind() {
		m.fault(fmt.Sprintf("attempt to compare two %s values", a.Kind()))
	}
	m.fault(fmt.Sprintf("attempt to compare %s with %s", a.Kind(), b.Kind()))
}

// ArgError raises "bad argument" for argument i of a GoFunc, which it names as
// its caller did. It does not return.
func (m *Machine) ArgError(i int, problem string) {
	var kind, name string
	if caller := &m.frames[len(m.frames)-2]; caller.fn.proto != nil {
		switch caller.at.op {
		case opCall, opTailCall:
			kind, name = caller.nameOf(int(caller.at.a))
		case opForCall:
			name = "(for generator)"
		default:
		}
	}
	if kind == "method" {
		if i--; i == 0 {
			m.Raisef("calling '%s' on bad self (%s)", name, problem)
		}
	}
	m.Raisef("bad argument #%d to '%s' (%s)", i, cmp.Or(name, "?"), problem)
}

// TypeError is ArgError for an argument that is not of the wanted kind.
func (m *Machine) TypeError(i int, want Kind) {
	got := "no value"
	if i <= m.NumArgs() {
		got = m.Arg(i).Kind().String()
	}
	m.ArgError(i, want.String()+" expected, got "+got)
}
