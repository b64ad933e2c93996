//go:build linux

package load

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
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
//	{same}     the number drawn last
//	{index}    the same without leading zeros, for where a server wants an
//	           integer. It draws a number if no step has yet.
//	{value:N}  as a whole word: a string of N bytes that no other key has. The
//	           first in a command or reply belongs to the step's first key, and so on.
//	{number}   in a reply: one or more digits
//
// An {index} has a fixed width, so a workload with one draws only the numbers of
// that width: 100,000 to 999,999, given from one to ten million keys.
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

	Audience Audience // may be empty
}

// greeting returns the commands that each connection starts with.
func (w Workload) greeting() string {
	if w.RESP3 {
		return helloRESP3
	}
	return ""
}

// indexDigits is the width of an {index}: the most digits for which every number is a key's.
func (w Workload) indexDigits() int {
	return len(strconv.Itoa(w.Keys)) - 1
}

// numbers returns the half-open range of the key numbers that are drawn.
func (w Workload) numbers() (from, to int) {
	if !slices.ContainsFunc(w.Steps, func(s Step) bool { return strings.Contains(s.Command+s.Reply, indexMark) }) {
		return 0, w.Keys
	}
	to = int(math.Pow10(w.indexDigits()))
	return to / 10, to
}

func (w Workload) validate() error {
	from, to := w.numbers()
	switch {
	case len(w.Steps) == 0 || w.Depth < 1 || w.Depth%len(w.Steps) != 0:
		return fmt.Errorf("a depth of %d does not hold a whole number of %d steps", w.Depth, len(w.Steps))
	case w.Conns < 1 || to-from < w.Conns || w.Keys > MaxKeys:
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
