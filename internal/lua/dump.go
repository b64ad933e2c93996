package lua

import "fmt"

// Dump returns a function's compiled code, or reports false for a Go function. It starts as
// Lua 5.1's binary chunks do, so nothing takes it for source. No such chunk can be loaded.
func (m *Machine) Dump(fn Value) (Value, bool) {
	p := fn.function().proto
	if p == nil {
		return Value{}, false
	}
	b := m.NewBuffer()
	b.Add("\x1bLua")
	p.dump(&b)
	return b.Finish(), true
}

func (p *proto) dump(b *Buffer) {
	b.Add(fmt.Sprintln(p.params, p.isVararg, p.captures, len(p.code), len(p.inner)))
	for _, in := range p.code {
		b.Add(fmt.Sprintln(in.op, in.a, in.b, in.c, in.j))
		if in.k != nil {
			b.Add(in.k.String())
		}
	}
	for _, inner := range p.inner {
		inner.dump(b)
	}
}
