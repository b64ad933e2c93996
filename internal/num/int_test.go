package num

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// checkParseInt holds ParseInt to its definition: it accepts what prints back.
func checkParseInt(t require.TestingT, s string) {
	want, err := strconv.ParseInt(s, 10, 64)
	wantOK := err == nil && strconv.FormatInt(want, 10) == s
	if !wantOK {
		want = 0
	}
	got, ok := ParseInt([]byte(s))
	require.Equal(t, wantOK, ok, "%q", s)
	require.Equal(t, want, got, "%q", s)
}

func TestParseIntWithAnyByteAnywhere(t *testing.T) {
	for _, s := range []string{"7", "-10", "12345678", "9223372036854775807", "-9223372036854775808"} {
		for i := range len(s) {
			for c := range 256 {
				b := []byte(s)
				b[i] = byte(c)
				checkParseInt(t, string(b))
			}
		}
	}
}

func TestParseIntAgainstModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkParseInt(t, strconv.FormatInt(rapid.Int64().Draw(t, "n"), 10))
		checkParseInt(t, rapid.StringMatching(`[-+ ]?[0-9]{0,21} ?`).Draw(t, "s"))
	})
}

func FuzzParseInt(f *testing.F) {
	for _, s := range []string{
		"", "-", "0", "-0", "00", "01", "+1", " 1", "1 ", "1.0", "1e3", "0x1", "--1",
		"9223372036854775808", "-9223372036854775809", "18446744073709551617",
	} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) { checkParseInt(t, s) })
}

func BenchmarkParseInt(b *testing.B) {
	for _, s := range []string{"7", "3600", "1798874846843", "-9223372036854775808"} {
		b.Run(s, func(b *testing.B) {
			text := []byte(s)
			for b.Loop() {
				ParseInt(text)
			}
		})
	}
}
