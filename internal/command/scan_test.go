package command_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/slot"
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

func TestAPatternNamesASlotOnlyByALiteralTag(t *testing.T) {
	for pattern, tag := range map[string]string{
		"{a}*": "a", "x{ab}?{c}": "ab", "{a}": "a", "*{a}": "", "{a*}": "", "{}{a}*": "", "{a": "", `\{a}*`: "", "[{]{a}": "", "*": "", "": "",
	} {
		got, tagged := command.NewFilter([]byte(pattern)).Slot()
		require.Equal(t, tag != "", tagged, pattern)
		require.True(t, !tagged || got == slot.Of([]byte(tag)), pattern)
	}
}
