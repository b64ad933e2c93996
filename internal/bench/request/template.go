// Package request builds pipelines of any command from templates, and reads
// their replies without knowing what they should be.
//
// Package load is made for throughput, and needs requests of a fixed width and
// replies that are known to the byte. This one gives up both so as to reach every
// command, for suites that count only the server's CPU time.
package request

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sorrel-db/sorrel/internal/resp"
)

// A Draw is the input of one request, or of one turn of a repeated group.
type Draw struct {
	Slot   int // which element of the data it is about
	Serial int // rises with each draw
}

// A Var appends the text of a placeholder.
type Var func(text []byte, d Draw) []byte

// A Template is commands with placeholders, such as "HSET {k} ( {m} {v} ) ; HLEN {k}".
// Spaces separate words, except within single quotes. The word ; ends a command,
// and the words between ( and ) are repeated for each of the request's draws.
type Template struct {
	groups []group
}

type group struct {
	words    []word
	repeated bool
}

// word has no parts if it ends a command.
type word struct {
	parts []Var
	isKey bool
}

var (
	wordPattern        = regexp.MustCompile(`'[^']*'|\S+`)
	placeholderPattern = regexp.MustCompile(`\{[a-z#]+\}`)
)

// Commands returns the words of each command in a template's text.
func Commands(text string) [][]string {
	commands := [][]string{nil}
	for _, w := range wordPattern.FindAllString(text, -1) {
		switch last := len(commands) - 1; w {
		case "(", ")":
		case ";":
			commands = append(commands, nil)
		default:
			commands[last] = append(commands[last], w)
		}
	}
	return slices.DeleteFunc(commands, func(words []string) bool { return words == nil })
}

// Parse compiles a template. A word that starts with one of the placeholders in keys names a key.
func Parse(text string, vars map[string]Var, keys ...string) (Template, error) {
	groups := []group{{}}
	for _, source := range wordPattern.FindAllString(text+" ;", -1) {
		if source == "(" || source == ")" {
			groups = append(groups, group{repeated: source == "("})
			continue
		}
		w := word{isKey: slices.ContainsFunc(keys, func(key string) bool { return strings.HasPrefix(source, key) })}
		if source != ";" {
			var err error
			if w.parts, err = parseWord(strings.Trim(source, "'"), vars); err != nil {
				return Template{}, err
			}
		}
		last := &groups[len(groups)-1]
		last.words = append(last.words, w)
	}
	return Template{groups}, nil
}

func parseWord(source string, vars map[string]Var) (parts []Var, err error) {
	done := 0
	for _, at := range placeholderPattern.FindAllStringIndex(source, -1) {
		v, ok := vars[source[at[0]:at[1]]]
		if !ok {
			return nil, fmt.Errorf("unknown placeholder %s", source[at[0]:at[1]])
		}
		parts, done = append(parts, Literal(source[done:at[0]]), v), at[1]
	}
	return append(parts, Literal(source[done:])), nil
}

// Literal returns a Var that never varies.
func Literal(s string) Var {
	return func(text []byte, _ Draw) []byte { return append(text, s...) }
}

// A Batch is encoded commands. Its zero value is empty.
type Batch struct {
	// Script, unless empty, is the digest of a script to run in place of each
	// command. It gets the command's keys as KEYS, and all its words as ARGV.
	Script string

	bytes            []byte
	text, args, keys []byte // of the unfinished command
	argc, keyc       int
}

// Reset empties the batch.
func (b *Batch) Reset() { b.bytes = b.bytes[:0] }

// Add appends one request. Words outside repeated groups use the first draw.
func (b *Batch) Add(t Template, draws ...Draw) {
	for _, g := range t.groups {
		turns := draws[:1]
		if g.repeated {
			turns = draws
		}
		for _, d := range turns {
			for _, w := range g.words {
				b.addWord(w, d)
			}
		}
	}
}

// AddCommand appends a command as it is.
func (b *Batch) AddCommand(words ...string) {
	b.bytes = resp.AppendArray(b.bytes, len(words))
	for _, w := range words {
		b.bytes = resp.AppendBulk(b.bytes, w)
	}
}

func (b *Batch) addWord(w word, d Draw) {
	if w.parts == nil {
		b.endCommand()
		return
	}
	b.text = b.text[:0]
	for _, part := range w.parts {
		b.text = part(b.text, d)
	}
	b.args, b.argc = resp.AppendBulk(b.args, b.text), b.argc+1
	if w.isKey && b.Script != "" {
		b.keys, b.keyc = resp.AppendBulk(b.keys, b.text), b.keyc+1
	}
}

func (b *Batch) endCommand() {
	switch {
	case b.argc == 0:
	case b.Script == "":
		b.bytes = resp.AppendArray(b.bytes, b.argc)
	default:
		head := []string{"EVALSHA", b.Script, fmt.Sprint(b.keyc)}
		b.bytes = resp.AppendArray(b.bytes, len(head)+b.keyc+b.argc)
		for _, w := range head {
			b.bytes = resp.AppendBulk(b.bytes, w)
		}
	}
	b.bytes = append(append(b.bytes, b.keys...), b.args...)
	b.args, b.keys, b.argc, b.keyc = b.args[:0], b.keys[:0], 0, 0
}
