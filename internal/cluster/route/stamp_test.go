package route

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzParseStamp(f *testing.F) {
	for _, seed := range []string{"shard 1 2 3", "shard 1 2", "", "s -1 2 3", "s 1 2 99999999999999999999"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if stamp, ok := ParseStamp(text); ok {
			again, _ := ParseStamp(stamp.String())
			require.Equal(t, stamp, again)
		}
	})
}
