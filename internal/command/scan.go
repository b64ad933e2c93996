package command

import (
	"bytes"
	"strconv"

	"github.com/sorrel-db/sorrel/internal/glob"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/slot"
)

const (
	errCursor   = resp.Error("ERR invalid cursor")
	errNoValues = resp.Error("ERR NOVALUES option can only be used in HSCAN")

	defaultScanCount = 10
)

// ParseCursor parses the cursor of a scan. Like Redis, it takes whatever C's
// strtoull takes, except a negative number in its canonical form.
func ParseCursor(arg []byte) (uint64, error) {
	if n, ok := num.ParseInt(arg); ok {
		if n < 0 {
			return 0, errCursor
		}
		return uint64(n), nil
	}
	digits, negative := bytes.CutPrefix(bytes.TrimLeft(arg, " \t\n\v\f\r"), []byte("-"))
	if !negative {
		digits = bytes.TrimPrefix(digits, []byte("+"))
	}
	cursor, err := strconv.ParseUint(string(digits), 10, 64)
	switch {
	case err != nil:
		return 0, errCursor
	case negative:
		return -cursor, nil
	}
	return cursor, nil
}

// ScanOptions are the options that all scans have.
type ScanOptions struct {
	Match Filter
	Count int
}

// ParseScanOptions parses the words after a cursor. It offers the rest of them to own at
// any other option than MATCH and COUNT. That returns how many it took, or 0 to refuse.
func ParseScanOptions(args [][]byte, own func(rest [][]byte) int) (ScanOptions, error) {
	options := ScanOptions{Count: defaultScanCount}
	for len(args) > 0 {
		taken := 2
		switch {
		case len(args) > 1 && Is(args[0], "MATCH"):
			options.Match = NewFilter(args[1])
		case len(args) > 1 && Is(args[0], "COUNT"):
			count, err := Int(args[1])
			if err != nil {
				return options, err
			}
			if count < 1 {
				return options, ErrSyntax
			}
			options.Count = int(count)
		default:
			taken = own(args)
		}
		switch {
		case taken > 0:
			args = args[taken:]
		case Is(args[0], "NOVALUES"):
			return options, errNoValues
		default:
			return options, ErrSyntax
		}
	}
	return options, nil
}

// A Filter picks names by a glob pattern. The zero Filter admits all.
type Filter struct {
	source     []byte
	pattern    *glob.Pattern // nil if the source is a head and a tail around one star, as most are
	head, tail []byte
}

// NewFilter compiles a pattern, which it borrows.
func NewFilter(pattern []byte) Filter {
	if head, tail, ok := glob.Affixes(pattern); ok {
		return Filter{source: pattern, head: head, tail: tail}
	}
	return Filter{source: pattern, pattern: glob.Compile(pattern)}
}

// Prefix returns the literal text that the pattern starts with.
func (f *Filter) Prefix() []byte { return glob.Prefix(f.source) }

// Slot returns the one that all names which match are in, if the pattern starts with literal text that has a hash tag.
func (f *Filter) Slot() (slot.Slot, bool) {
	literal := f.Prefix()
	return slot.Of(literal), len(slot.Tag(literal)) < len(literal)
}

// Admits reports whether a name matches, and charges the work to a transaction.
func (f *Filter) Admits(tx *keyspace.Tx, name []byte) bool {
	if f.pattern == nil {
		width := len(f.head) + len(f.tail)
		if width == 0 {
			return true
		}
		tx.Spend(min(width, len(name)))
		return len(name) >= width && bytes.HasPrefix(name, f.head) && bytes.HasSuffix(name, f.tail)
	}
	tx.Spend(f.pattern.Cost(len(name)))
	return f.pattern.Match(name)
}
