//go:build linux

package load

import (
	"fmt"
	"time"
)

// Limits that follow from writing a key number as eight digits.
const (
	MaxKeys      = 100_000_000
	MinValueSize = stampSize
)

// Step is a command and the reply that it must get. Command is split into
// arguments at spaces, and Reply into RESP lines. They may hold:
//
//	{key}      in a command: the eight digits of a newly drawn key number
//	{same}     in a command: the number drawn last
//	{value:N}  as a whole word: a string of N bytes that no other key has. The
//	           first in a command or reply belongs to the step's first key, and so on.
//	{number}   in a reply: one or more digits
//
// For example, {"MGET a:{key} a:{key}", "*2 {value:64} {value:64}"}.
type Step struct {
	Command, Reply string
}

// Value returns the placeholder for a value of the given size.
func Value(size int) string {
	return fmt.Sprintf("%s%d}", valuePrefix, size)
}

// Workload says what to send, and how.
type Workload struct {
	Steps []Step // sent in order, over and over
	Keys  int    // key numbers run from 0 up to this
	Conns int
	Depth int // commands in a batch, a multiple of len(Steps)
	RESP3 bool
	Seed  uint64
}

func (w Workload) validate() error {
	switch {
	case len(w.Steps) == 0 || w.Depth < 1 || w.Depth%len(w.Steps) != 0:
		return fmt.Errorf("a depth of %d does not hold a whole number of %d steps", w.Depth, len(w.Steps))
	case w.Conns < 1 || w.Keys < w.Conns || w.Keys > MaxKeys:
		return fmt.Errorf("%d keys on %d connections: need at least one key each, and at most %d in all", w.Keys, w.Conns, MaxKeys)
	}
	return nil
}

// Result describes a run. Latency is from a batch's first byte out to its last
// byte back.
type Result struct {
	Commands         int
	Elapsed          time.Duration
	P99, P999, Worst time.Duration
}
