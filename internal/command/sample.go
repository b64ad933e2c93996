package command

import (
	"math"

	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value"
)

// maxRepeatedPicks bounds a negative count, since the size of the value does not.
const maxRepeatedPicks = 10_000_000

const (
	errSampleCount  = resp.Error("ERR value is out of range, value must between -9223372036854775807 and 9223372036854775807")
	errPairedCount  = resp.Error("ERR value is out of range")
	errTooManyPicks = resp.Error("ERR value is out of range, a negative count may not be below -10000000")
)

// ParseSample parses the words after the key of a command that picks members at
// random: a count, which is negative to allow repeats, and perhaps a keyword such as
// WITHVALUES. It reports whether that came. A command that has no keyword passes "".
func ParseSample(args [][]byte, keyword string) (s value.Sample, paired bool, err error) {
	paired = len(args) > 1
	if paired && keyword == "" {
		return s, false, ErrSyntax
	}
	count, err := Int(args[0])
	size := max(count, -count)
	switch {
	case err != nil:
		return s, false, err
	case count == math.MinInt64:
		return s, false, errSampleCount
	case len(args) > 2 || paired && !Is(args[1], keyword):
		return s, false, ErrSyntax
	case paired && size > math.MaxInt64/2:
		return s, false, errPairedCount
	}
	return value.Sample{Count: int(size), Repeats: count < 0}, paired, nil
}

// SampleSize returns how many picks a reply will have from n members, or refuses an absurd number.
func SampleSize(s value.Sample, n int) (int, error) {
	size := s.Size(n)
	if s.Repeats && size > maxRepeatedPicks {
		return 0, errTooManyPicks
	}
	return size, nil
}
