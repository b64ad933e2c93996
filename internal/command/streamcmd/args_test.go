package streamcmd

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/value/stream"
)

func FuzzParseID(f *testing.F) {
	for _, seed := range []string{"5", "1-2", " 01-+2", "1--01", "1\x00x", "18446744073709551615-18446744073709551616", "-"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, arg []byte) {
		id, err := parseID(arg)
		if err != nil {
			require.ErrorIs(t, err, errBadID)
			return
		}
		again, err := parseID(new(stream.Printer).Text(id))
		require.NoError(t, err)
		require.Equal(t, id, again)
	})
}
