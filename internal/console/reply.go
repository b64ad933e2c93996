package console

import (
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sorrel-db/sorrel/internal/resp"
)

// An object is part of an answer that only the page reads.
type object = map[string]any

// A reply is a command's, in RESP2, as a tree.
type reply struct {
	resp.Value
	elems []reply
}

// nest returns the first reply in a list, and the rest of the list.
func nest(list []resp.Value) (reply, []resp.Value) {
	r, rest := reply{Value: list[0]}, list[1:]
	if r.Kind == resp.KindArray {
		r.elems = make([]reply, r.N)
		for i := range r.elems {
			r.elems[i], rest = nest(rest)
		}
	}
	return r, rest
}

// pairs reads an array as a map.
func (r reply) pairs() iter.Seq2[reply, reply] {
	return func(yield func(name, value reply) bool) {
		for pair := range slices.Chunk(r.elems, 2) {
			if !yield(pair[0], pair[1]) {
				return
			}
		}
	}
}

// field returns the value that has a name in a map, or else the zero reply.
func (r reply) field(name string) reply {
	for key, value := range r.pairs() {
		if key.Text == name {
			return value
		}
	}
	return reply{}
}

// scalar returns a number or a string of the server's own.
func (r reply) scalar() any {
	if r.Kind == resp.KindInt {
		return r.N
	}
	return r.Text
}

// A text is any bytes, in a form that can be shown.
type text struct {
	Text string `json:"text"`
	// Quoted says that Text is in double quotes with escapes, since it is empty, binary or partly invisible.
	Quoted bool `json:"quoted,omitempty"`
	// Size is the whole length, if Text is only the start.
	Size int64 `json:"size,omitempty"`
}

// text shows a string, which may have been clipped.
func (r reply) text() text {
	if r.Kind == resp.KindInt {
		return text{Text: strconv.FormatInt(r.N, 10)}
	}
	shown := text{Text: r.Text, Size: r.N}
	if shown.Size > 0 {
		shown.Text = wholeRunes(shown.Text)
	}
	isHidden := func(c rune) bool { return !unicode.IsPrint(c) && c != '\n' && c != '\t' }
	if shown.Text == "" || !utf8.ValidString(shown.Text) || strings.ContainsFunc(shown.Text, isHidden) {
		shown.Text, shown.Quoted = strconv.Quote(shown.Text), true
	}
	return shown
}

// name is text for a key, which must not look like another in one line.
func (r reply) name() text {
	shown := r.text()
	if !shown.Quoted && (strings.ContainsAny(shown.Text, "\n\t") || strings.TrimSpace(shown.Text) != shown.Text || shown.Text[0] == '"') {
		shown.Text, shown.Quoted = strconv.Quote(shown.Text), true
	}
	return shown
}

// wholeRunes drops the start of a character that a cut has left at the end.
func wholeRunes(s string) string {
	for at := len(s) - 1; at >= max(0, len(s)-utf8.UTFMax+1); at-- {
		if utf8.RuneStart(s[at]) {
			if !utf8.FullRuneInString(s[at:]) {
				return s[:at]
			}
			break
		}
	}
	return s
}

// each returns what a function makes of every element. It is never nil, which JSON would not show as a list.
func each[From, To any](elems []From, convert func(From) To) []To {
	converted := make([]To, len(elems))
	for i, elem := range elems {
		converted[i] = convert(elem)
	}
	return converted
}
