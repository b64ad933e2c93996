package lua

import (
	"strings"

	"github.com/sorrel-db/sorrel/internal/lua/number"
)

const (
	maxNumberText = 24
	scratchBytes  = 4 << 10
)

// NewString returns a copy of s, counted as allocated. Being a copy, it does not
// keep alive a longer string of which s is a part.
func (m *Machine) NewString(s string) Value {
	m.Reserve(len(s))
	return String(strings.Clone(s))
}

// NewBytes returns a string with a copy of b, counted as allocated.
func (m *Machine) NewBytes(b []byte) Value {
	m.Reserve(len(b))
	return String(string(b))
}

// Buffer builds a string inside a GoFunc, within the memory limit and open to
// interruption. Unless an error is raised, it must be finished.
type Buffer struct {
	m     *Machine
	bytes []byte
}

// NewBuffer returns an empty buffer.
func (m *Machine) NewBuffer() Buffer {
	b := Buffer{m, m.scratch}
	m.scratch = nil
	m.held += cap(b.bytes)
	return b
}

// Len returns the number of bytes added.
func (b *Buffer) Len() int { return len(b.bytes) }

// Grow makes room for n more bytes.
func (b *Buffer) Grow(n int) {
	if n > cap(b.bytes)-len(b.bytes) {
		b.reallocate(n)
	}
}

func (b *Buffer) reallocate(n int) {
	size := max(len(b.bytes)+min(n, b.m.limit+1), cap(b.bytes)*3/2, scratchBytes)
	b.m.Hold(size)
	b.m.Release(cap(b.bytes))
	b.bytes = append(make([]byte, 0, size), b.bytes...)
}

// Extend appends n bytes, and returns them for the caller to fill at once.
func (b *Buffer) Extend(n int) []byte {
	if b.m.steps -= 1 + n/bytesPerStep; b.m.steps < 0 || n > cap(b.bytes)-len(b.bytes) {
		b.prepare(n)
	}
	end := len(b.bytes)
	b.bytes = b.bytes[:end+n]
	return b.bytes[end:]
}

// Add appends s.
func (b *Buffer) Add(s string) {
	const piece = 1 << 20
	for b.Grow(len(s)); len(s) > piece; s = s[piece:] {
		copy(b.Extend(piece), s)
	}
	copy(b.Extend(len(s)), s)
}

// AddByte appends c.
func (b *Buffer) AddByte(c byte) {
	if b.m.steps--; b.m.steps < 0 || len(b.bytes) == cap(b.bytes) {
		b.prepare(1)
	}
	b.bytes = append(b.bytes, c)
}

func (b *Buffer) prepare(n int) {
	b.m.Step(0)
	b.Grow(n)
}

// AddText appends a string or a number. It reports false for any other value.
func (b *Buffer) AddText(v Value) bool {
	switch {
	case v.isString():
		b.Add(v.str())
	case v.isNumber():
		b.Grow(maxNumberText)
		b.bytes = number.Append(b.bytes, v.float())
		b.m.Step(1)
	default:
		return false
	}
	return true
}

// Finish returns the string. The buffer must not be used again.
func (b *Buffer) Finish() Value {
	b.m.Release(cap(b.bytes))
	if cap(b.bytes) <= scratchBytes {
		b.m.scratch = b.bytes[:0]
	} else if cap(b.bytes)-len(b.bytes) <= len(b.bytes)/8 {
		return Alias(b.bytes)
	}
	return b.m.NewBytes(b.bytes)
}
