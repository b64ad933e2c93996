package syntax

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestParse(t *testing.T) {
	key, nx := Arg{Kind: Key, Name: "key"}, Arg{Kind: Keyword, Token: "NX"}
	for notation, want := range map[string][]Arg{
		"":                    nil,
		"key to:key by:float": {key, {Kind: Key, Name: "to"}, {Kind: Float, Name: "by"}},
		"key:pattern":         {{Kind: Pattern, Name: "key"}},
		"[key...]":            {{Kind: Key, Name: "key", Optional: true, Repeats: true}},
		"[NX] key":            {{Kind: Keyword, Token: "NX", Optional: true}, key},
		"[ID id:int...]":      {{Kind: Int, Name: "id", Token: "ID", Optional: true, Repeats: true}},
		"<GET it>...":         {{Name: "it", Token: "GET", Repeats: true, TokenRepeats: true}},
		"<key value>...":      {{Kind: Block, Repeats: true, Args: []Arg{key, {Name: "value"}}}},
		"<ID id...>...":       {{Kind: Block, Repeats: true, Args: []Arg{{Name: "id", Token: "ID", Repeats: true}}}},
		"[NX|AT when:time|key NX]": {{Kind: OneOf, Optional: true, Args: []Arg{
			nx, {Kind: Time, Name: "when", Token: "AT"}, {Kind: Block, Args: []Arg{key, nx}},
		}}},
	} {
		got, err := Parse(notation)
		require.NoError(t, err)
		require.Equal(t, want, got, notation)
	}
}

func TestParseRefuses(t *testing.T) {
	for notation, want := range map[string]string{
		"[a":                    "unexpected end",
		"[a>":                   `unexpected ">"`,
		"a|b":                   `unexpected "|"`,
		"[a|]":                  `unexpected "]"`,
		"NX...":                 `unexpected "..."`,
		"Mixed":                 `unexpected "Mixed"`,
		"a:integer":             `unknown type "integer"`,
		strings.Repeat("[", 17): "nest more than 16 deep",
	} {
		_, err := Parse(notation)
		require.ErrorContains(t, err, want)
	}
}

const elaborate = "n:int <key value>... [ID id...] [GET it]... [A x y|[B <C|D>] E at:time]..."

func TestFormat(t *testing.T) {
	require.Equal(t, "n <key value>... [ID id...] [GET it]... [A x y|[B <C|D>] E at]...", Format(MustParse(elaborate)))
}

// FuzzParse checks that whatever parses is formatted as notation, which formats as itself.
func FuzzParse(f *testing.F) {
	f.Add(elaborate)
	f.Add("<<[a]...>...|<B>...> C <d>")
	f.Add("<A<a>>")
	f.Fuzz(func(t *testing.T, notation string) {
		args, err := Parse(notation)
		if err != nil {
			return
		}
		text := Format(args)
		again, err := Parse(text)
		require.NoError(t, err)
		require.Equal(t, text, Format(again))
	})
}
