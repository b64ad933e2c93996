package num_test

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sorrel-db/sorrel/internal/num"
)

// What Redis makes of particular texts is recorded in testdata/zset/scores.txt.

func checkPrinting(t require.TestingT, f float64) {
	text := num.AppendFloat(nil, f)
	require.LessOrEqual(t, len(text), num.MaxFloatLen)
	back, ok := num.ParseFloat(text)
	require.True(t, ok, "%s", text)
	require.Equal(t, math.Float64bits(f), math.Float64bits(back), "%s", text)
}

func TestPrintedFloatsReadBack(t *testing.T) {
	for exp := -1074; exp <= 1023; exp++ {
		checkPrinting(t, math.Ldexp(1, exp))
		checkPrinting(t, -math.Nextafter(math.Ldexp(1, exp), 0))
	}
	rapid.Check(t, func(t *rapid.T) {
		checkPrinting(t, rapid.Float64().Draw(t, "any"))
		checkPrinting(t, float64(rapid.Int64Range(-1e15, 1e15).Draw(t, "digits"))/math.Pow10(rapid.IntRange(0, 8).Draw(t, "places")))
	})
}

func TestFloatsDoNotAllocate(t *testing.T) {
	var room [num.MaxFloatLen]byte
	for _, text := range []string{"12", "-0.25", "0.12345678901234568", "1e+300", "-inf"} {
		b := []byte(text)
		require.Zero(t, testing.AllocsPerRun(10, func() {
			f, _ := num.ParseFloat(b)
			num.AppendFloat(room[:0], f)
		}), text)
	}
}

func FuzzParseFloat(f *testing.F) {
	for _, seed := range []string{"", "1", "-.5", "1e-400", "0x1.8p3", "0xA", "+inf", "nan", " 1\x00", "1_0", "999999999999999"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, ok := num.ParseFloat([]byte(text))
		loose, looseOK := num.ParseLooseFloat([]byte(text))
		require.False(t, looseOK && math.IsNaN(loose))
		if ok {
			require.True(t, looseOK && loose == got)
			checkPrinting(t, got)
		}
		if want, err := strconv.ParseFloat(text, 64); err == nil && want != 0 && !math.IsNaN(want) && !strings.Contains(text, "_") {
			require.True(t, ok && got == want)
		}
	})
}
