package num_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sorrel-db/sorrel/internal/num"
)

func TestAppendIntAgreesWithStrconv(t *testing.T) {
	// Digits are worked out four at a time, so this is every case of each half.
	for n := range int64(10_000) {
		for _, n := range []int64{n, n * 10_000, n * 10_001, n * 100_000_000} {
			require.Equal(t, strconv.FormatInt(n, 10), string(num.AppendInt(nil, n)))
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		signed, unsigned := rapid.Int64().Draw(t, "signed"), rapid.Uint64().Draw(t, "unsigned")
		require.Equal(t, "x"+strconv.FormatInt(signed, 10), string(num.AppendInt([]byte("x"), signed)))
		require.Equal(t, strconv.FormatUint(unsigned, 10), string(num.AppendUint(nil, unsigned)))
	})
}
