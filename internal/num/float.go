package num

import (
	"math"
	"strconv"
)

// ParseFloat parses a double. It accepts infinities, and refuses NaN and what is out of range.
func ParseFloat(b []byte) (float64, bool) {
	f, err := strconv.ParseFloat(string(b), 64)
	return f, err == nil && !math.IsNaN(f)
}
