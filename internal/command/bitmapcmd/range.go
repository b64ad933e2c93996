package bitmapcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value/bitmap"
)

// bitsPerUnit is how many bits can be read for the cost of copying a byte into fresh memory.
const bitsPerUnit = 8 * 8

const errSoughtBit = resp.Error("ERR The bit argument must be 1 or 0.")

// A bitRange is the part of a string that a command looks at.
type bitRange struct {
	command.Span
	inBits bool // otherwise the span counts bytes
}

func wholeString() bitRange { return bitRange{Span: command.Span{First: 0, Last: -1}} }

func (r *bitRange) parseUnit(arg []byte) error {
	if r.inBits = command.Is(arg, "BIT"); !r.inBits && !command.Is(arg, "BYTE") {
		return command.ErrSyntax
	}
	return nil
}

// bitsOf returns the bits of a value that the range covers, from start up to, but not including, end.
func (r *bitRange) bitsOf(value []byte) (start, end uint64) {
	if r.inBits {
		from, to := r.Within(8 * int64(len(value)))
		return uint64(from), uint64(to)
	}
	from, to := r.Within(int64(len(value)))
	return 8 * uint64(from), 8 * uint64(to)
}

var bitCount = command.Spec{
	Name:  "BITCOUNT",
	Arity: command.AtLeast(2),
	Flags: command.ReadOnly,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
	Doc: command.Doc{
		Summary:    "Counts the bits that are set in a key's string, or in part of it.",
		Syntax:     "key [start:int end:int [BYTE|BIT]]",
		Complexity: "O(N) for a range of N bytes",
		Since:      "2.6.0",
	},
	Run: runBitCount,
}

func runBitCount(c *command.Call) error {
	r, err := parseCountRange(c.Args[2:])
	if err != nil {
		return err
	}
	value, _, err := c.Tx.String(c.Keys[0])
	if err != nil {
		return err
	}
	if r.Reversed() {
		value = nil
	}
	start, end := r.bitsOf(value)
	c.Tx.Spend(int(end-start) / bitsPerUnit)
	c.Out.Int(int64(bitmap.Count(value, start, end)))
	return nil
}

func parseCountRange(args [][]byte) (r bitRange, err error) {
	switch len(args) {
	case 0:
		return wholeString(), nil
	case 2, 3:
		if r.Span, err = command.ParseSpan(args[0], args[1]); err == nil && len(args) == 3 {
			err = r.parseUnit(args[2])
		}
		return r, err
	}
	return r, command.ErrSyntax
}

var bitPos = command.Spec{
	Name:  "BITPOS",
	Arity: command.AtLeast(3),
	Flags: command.ReadOnly,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
	Doc: command.Doc{
		Summary:    "Finds the first bit with a given value in a key's string, or in part of it.",
		Syntax:     "key bit:int [start:int [end:int [BYTE|BIT]]]",
		Complexity: "O(N) for a range of N bytes",
		Since:      "2.8.7",
	},
	Run: runBitPos,
}

func runBitPos(c *command.Call) error {
	bit, err := command.Int(c.Args[2])
	if err != nil {
		return err
	}
	if bit != 0 && bit != 1 {
		return errSoughtBit
	}
	r, err := parseSearchRange(c.Args[3:])
	if err != nil {
		return err
	}
	value, exists, err := c.Tx.String(c.Keys[0])
	if err != nil {
		return err
	}
	start, end := r.bitsOf(value)
	c.Tx.Spend(int(end-start) / bitsPerUnit)
	offset, found := bitmap.First(value, bit == 1, start, end)
	openEnded := len(c.Args) < 5
	switch {
	case found:
		c.Out.Int(int64(offset))
	case bit == 0 && (!exists || openEnded && start < end):
		c.Out.Int(int64(end)) // the first of the zeros that follow every string
	default:
		c.Out.Int(-1)
	}
	return nil
}

// parseSearchRange checks the unit between the two ends, as Redis does.
func parseSearchRange(args [][]byte) (r bitRange, err error) {
	r = wholeString()
	if len(args) > 3 {
		return r, command.ErrSyntax
	}
	if len(args) > 0 {
		r.First, err = command.Int(args[0])
	}
	if err == nil && len(args) > 2 {
		err = r.parseUnit(args[2])
	}
	if err == nil && len(args) > 1 {
		r.Last, err = command.Int(args[1])
	}
	return r, err
}
