package lua

import (
	"math/bits"
	"slices"
)

// A server's Go heap is small, so a little garbage from every script means frequent
// collections. A machine therefore keeps, up to a fixed amount, what it knows to be dead.
type reuse struct {
	values    leftovers[Value]
	nodes     leftovers[node]
	tables    pool[Table]
	functions pool[function]
	lendable  int // objects that the pools may yet lend before Recycle
}

const (
	maxLent     = 128
	shelfItems  = 128 // in all the slices of one size
	maxLeftover = 64  // items in a slice
)

// Recycle declares that nothing refers to any table or Lua function made since it
// was last called, so that the next script may reuse them. That holds after a
// script if all that was there before is read-only, and the host has kept nothing.
// Strings are never reused.
func (m *Machine) Recycle() {
	r := &m.reuse
	for _, t := range r.tables.reclaim() {
		r.values.give(t.array)
		r.nodes.give(t.nodes)
		*t = Table{}
	}
	for _, fn := range r.functions.reclaim() {
		clear(fn.upvalues)
		*fn = function{upvalues: fn.upvalues}
	}
	r.lendable = maxLent
}

// abandon leaves all that is lent to the collector. Through the pools, a long
// script's garbage would stay alive where no census counts it.
func (r *reuse) abandon() {
	r.tables.forget()
	r.functions.forget()
	r.lendable = 0
}

// lends reports whether the next object is to come from a pool.
func (r *reuse) lends() bool {
	if r.lendable == 0 {
		return false
	}
	r.lendable--
	return true
}

// function lends a function with room for n upvalues. It keeps that room from one script
// to the next: a job queue's scripts start by defining the same dozens of functions.
func (r *reuse) function(n int) *function {
	fn := r.functions.lend()
	if n > cap(fn.upvalues) {
		fn.upvalues = make([]Value, n)
	}
	fn.upvalues = fn.upvalues[:n]
	return fn
}

type pool[T any] struct {
	items []*T
	lent  int // the first so many
}

func (p *pool[T]) lend() *T {
	if p.lent == len(p.items) {
		p.items = append(p.items, new(T))
	}
	p.lent++
	return p.items[p.lent-1]
}

// reclaim returns what was lent, for the caller to empty.
func (p *pool[T]) reclaim() []*T {
	lent := p.items[:p.lent]
	p.lent = 0
	return lent
}

func (p *pool[T]) forget() { p.items, p.lent = slices.Delete(p.items, 0, p.lent), 0 }

// leftovers keeps unused slices of each small power-of-two size. A table filled key
// by key passes through every size, since the order of pairs depends on it; this
// way it allocates only the last.
type leftovers[T any] [7][][]T

// take returns n zero items.
func (l *leftovers[T]) take(n int) []T {
	switch {
	case n == 0:
		return nil
	case n > maxLeftover:
		return make([]T, n)
	}
	class := bits.Len(uint(n - 1))
	shelf := &l[class]
	last := len(*shelf) - 1
	if last < 0 {
		return make([]T, n, 1<<class)
	}
	items := (*shelf)[last]
	(*shelf)[last], *shelf = nil, (*shelf)[:last]
	return items[:n]
}

// give takes back, from its only user, a slice that take returned.
func (l *leftovers[T]) give(items []T) {
	if size := cap(items); size > 0 && size <= maxLeftover {
		if shelf := &l[bits.Len(uint(size-1))]; len(*shelf)*size < shelfItems {
			clear(items)
			*shelf = append(*shelf, items)
		}
	}
}
