package command_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/glob"
	"github.com/sorrel-db/sorrel/internal/keyspace"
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

// A filter takes a shortcut for some patterns, and a scan another for their prefixes.
func TestAFilterAgreesWithItsPattern(t *testing.T) {
	tx := new(keyspace.Tx)
	patterns := []string{"", "*", "**", "a*", "*a", "a*a", "ab*ba", "a*b*", "a?*", `a\**`, "a*[ab]", "a]*", "ab"}
	for _, pattern := range patterns {
		filter, compiled := command.NewFilter([]byte(pattern)), glob.Compile([]byte(pattern))
		for _, name := range []string{"", "a", "b", "aa", "ab", "ba", "aba", "abba", "a*", "a]b"} {
			want := compiled.Match([]byte(name))
			require.Equal(t, want, filter.Admits(tx, []byte(name)), "%q on %q", pattern, name)
			require.True(t, !want || strings.HasPrefix(name, string(filter.Prefix())), "%q on %q", pattern, name)
		}
	}
}

func TestAPatternNamesASlotOnlyByALiteralTag(t *testing.T) {
	for pattern, tag := range map[string]string{
		"{a}*": "a", "x{ab}?{c}": "ab", "{a}": "a", "*{a}": "", "{a*}": "", "{}{a}*": "", "{a": "", `\{a}*`: "", "[{]{a}": "", "*": "", "": "",
	} {
		filter := command.NewFilter([]byte(pattern))
		got, tagged := filter.Slot()
		require.Equal(t, tag != "", tagged, pattern)
		require.True(t, !tagged || got == slot.Of([]byte(tag)), pattern)
	}
}
