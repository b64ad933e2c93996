package words_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/words"
)

var splits = map[string][]string{
	"":                      nil,
	" \t\r\n\v\f":           nil,
	"set  k\tv\r\n":         {"set", "k", "v"},
	"\va\vb \fc":            {"a\vb", "c"},
	`"" ''`:                 {"", ""},
	`"a b" 'c d'`:           {"a b", "c d"},
	`pre"a b" pre'c'`:       {"prea b", "prec"},
	"\"a\"\vb":              {"a", "b"},
	`"\n\r\t\b\a\\\"\q"`:    {"\n\r\t\b\a\\\"q"},
	`"\x41\xfF\x00"`:        {"A\xff\x00"},
	`"\x4" "\xzz" "\X41"`:   {"x4", "xzz", "X41"},
	`'it\'s' 'a\nb' '"'`:    {"it's", `a\nb`, `"`},
	`c:\new\table # no`:     {`c:\new\table`, "#", "no"},
	"caf\xe9 \xc2\xa0 \x85": {"caf\xe9", "\xc2\xa0", "\x85"},
	"a b\x00c d":            {"a", "b"},
}

var unbalanced = []string{`"`, `'`, `a "b`, `"a"b`, `'a'b`, `"a""b"`, `"a\"`, `"a\`, `'a\\'`, `"\x`, `it's`, "\"a\x00\""}

func TestSplit(t *testing.T) {
	for line, want := range splits {
		got, err := words.Split([]byte(line))
		require.NoError(t, err, "%q", line)
		var text []string
		for _, word := range got {
			text = append(text, string(word))
		}
		require.Equal(t, want, text, "%q", line)
	}
}

func TestUnbalanced(t *testing.T) {
	for _, line := range unbalanced {
		_, err := words.Split([]byte(line))
		require.ErrorIs(t, err, words.ErrUnbalanced, "%q", line)
	}
}

func TestWordsShareNoMemory(t *testing.T) {
	line := []byte("ab cd")
	got, err := words.Split(line)
	require.NoError(t, err)
	clear(line)
	got[0] = append(got[0], '!')
	require.Equal(t, [][]byte{[]byte("ab!"), []byte("cd")}, got)
}

// FuzzSplit checks that whatever splits, splits the same once quoted again.
func FuzzSplit(f *testing.F) {
	for line := range splits {
		f.Add([]byte(line))
	}
	for _, line := range unbalanced {
		f.Add([]byte(line))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		got, err := words.Split(line)
		if err != nil {
			require.ErrorIs(t, err, words.ErrUnbalanced)
			require.True(t, bytes.ContainsAny(line, `"'`))
			return
		}
		var quoted []byte
		for _, word := range got {
			quoted = append(quoted, '"')
			for _, b := range word {
				quoted = fmt.Appendf(quoted, `\x%02x`, b)
			}
			quoted = append(quoted, `" `...)
		}
		again, err := words.Split(quoted)
		require.NoError(t, err)
		require.Equal(t, got, again)
	})
}
