package command_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/command"
)

// FuzzParseCursor checks that every plain number is taken, and that whatever is taken can be given again.
func FuzzParseCursor(f *testing.F) {
	for _, seed := range []string{"0", "007", "+5", " 5", "-1", "-0", "", "18446744073709551615", "18446744073709551616"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		cursor, err := command.ParseCursor([]byte(text))
		if plain, plainErr := strconv.ParseUint(text, 10, 64); plainErr == nil {
			require.NoError(t, err)
			require.Equal(t, plain, cursor)
		}
		if err == nil {
			again, err := command.ParseCursor(strconv.AppendUint(nil, cursor, 10))
			require.NoError(t, err)
			require.Equal(t, cursor, again)
		}
	})
}
