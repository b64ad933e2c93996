package number_test

import (
	"math"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sorrel-db/sorrel/internal/lua/number"
)

// TestShortDecimals checks the quick ways to print and read a number against the general ones.
func TestShortDecimals(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		digits, decimals := rapid.Int64Range(-1e17, 1e17).Draw(t, "digits"), rapid.IntRange(0, 12).Draw(t, "decimals")
		for ; digits != 0; digits /= 10 {
			f := float64(digits) / math.Pow10(decimals)
			require.Equal(t, strconv.FormatFloat(f, 'g', 14, 64), string(number.Append(nil, f)))
			got, ok := number.Parse(strconv.FormatFloat(f, 'f', -1, 64))
			require.True(t, ok)
			require.Equal(t, math.Float64bits(f), math.Float64bits(got))
		}
	})
}
