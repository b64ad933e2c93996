package notify

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzParseFlags(f *testing.F) {
	for _, text := range []string{"", "KEA", "Ex", "Ag$lshzxeKEtmdnocaSTIV", "VITShn", "k", "K\x00"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		flags, ok := ParseFlags(text)
		if !ok {
			require.Zero(t, flags)
			return
		}
		again, ok := ParseFlags(flags.String())
		require.True(t, ok)
		if flags&usualClasses == usualClasses {
			flags &^= impliedClasses
		}
		require.Equal(t, flags, again)
	})
}
