package value

import "github.com/sorrel-db/sorrel/internal/rdb"

const (
	// stepWork is how much is encoded between pauses, in bytes copied: about 0.1 ms.
	stepWork = 64 << 10
	// Shorter strings seldom shrink enough to pay for the attempt, and longer ones would take more than a step.
	minCompressed, maxCompressed = 64, 2 * stepWork
)

// An Encoder gathers values in RDB's form. It serves one goroutine at a time.
type Encoder struct {
	Out []byte
	// Work is what has been done since its owner last reset it, in the units of [Env.Spend].
	Work int
	// Compressor is nil if strings are to stay as they are.
	Compressor *rdb.Compressor
	// Drain, if it is set, may take what is Out, and must then send the parcel after it, unless that is empty.
	// It reports whether to go on. Meanwhile a frozen value may change.
	Drain func(then Parcel) bool

	// Listpack is room to build one in.
	Listpack rdb.Listpack
}

// Length appends a length or a count.
func (e *Encoder) Length(n int) { e.Uint(uint64(n)) }

// Uint appends a number as a length.
func (e *Encoder) Uint(n uint64) { e.Out = rdb.AppendLength(e.Out, n) }

// String appends a string.
func (e *Encoder) String(s []byte) {
	if e.Work += ElementCost + len(s); len(s) < minCompressed || len(s) > maxCompressed {
		e.Out = rdb.AppendString(e.Out, s)
		return
	}
	e.Out = e.Compressor.AppendString(e.Out, s)
}

// Raw appends bytes as they are.
func (e *Encoder) Raw(b []byte) {
	e.Work += len(b)
	e.Out = append(e.Out, b...)
}

// EndListpack appends the Listpack as a string, and empties it.
func (e *Encoder) EndListpack() {
	e.Work += e.Listpack.Len() * ElementCost / 4
	e.String(e.Listpack.Bytes())
	e.Listpack.Reset()
}

// IsFull reports whether a step's work has been done.
func (e *Encoder) IsFull() bool { return e.Work >= stepWork }

// Pause ends a step if it is time to, and reports whether to go on.
// Whatever was borrowed from a frozen value must then be looked up again.
func (e *Encoder) Pause() bool { return !e.IsFull() || e.Drain == nil || e.Drain(Parcel{}) }
