package hll

import (
	"strconv"

	"github.com/sorrel-db/sorrel/internal/value"
)

// Ranks returns the registers of a dense sketch.
func Ranks(sketch []byte) (ranks [numRegisters]uint8) {
	(*registers)(&ranks).merge(denseOf(sketch))
	return ranks
}

// DescribeRuns spells out the runs of a sparse sketch, damaged or not: "z:length" and
// "Z:length" for the short and the long form of zeros, and "v:rank,length" for the rest.
func DescribeRuns(c *value.Cell) (text []byte) {
	runs := c.Packed[headerSize:]
	c.Spend(len(runs) * value.ElementCost)
	for at := 0; at < len(runs); {
		if at > 0 {
			text = append(text, ' ')
		}
		r, next := readRun(runs, at)
		switch {
		case r.rank > 0:
			text = append(strconv.AppendInt(append(text, "v:"...), int64(r.rank), 10), ',')
		case runs[at]&longFlag != 0:
			text = append(text, "Z:"...)
		default:
			text = append(text, "z:"...)
		}
		text, at = strconv.AppendInt(text, int64(r.length), 10), next
	}
	return text
}
