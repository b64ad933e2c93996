package compare

import (
	"fmt"
	"regexp"
	"strings"
)

const (
	maxShownReply = 1000
	// A word of minFolded bytes or more is folded if it repeats a unit of maxUnit bytes or fewer.
	minFolded = 24
	maxUnit   = 10
)

var plainWord = regexp.MustCompile(`^[\w:.+*-]+$`)

// String shows the two replies, then a test file that lacks only its recorded answers.
func (d *Difference) String() string {
	got := d.Got.String()
	if d.Lost != nil {
		got = d.Lost.Error()
	}
	var text strings.Builder
	fmt.Fprintf(&text, "want %.*s\ngot  %.*s\nat the end of:\n\n", maxShownReply, d.Want, maxShownReply, got)
	fmt.Fprintf(&text, "config\n%s----\n\nrun resp=%d\n", Config(), d.Protocol)
	for _, request := range d.Requests {
		fmt.Fprintln(&text, formatRequest(request))
	}
	return text.String() + "----\n"
}

// formatRequest writes a request as a line of a test file.
func formatRequest(request Request) string {
	words := make([]string, len(request))
	for i, word := range request {
		if words[i] = word; len(word) >= minFolded || !plainWord.MatchString(word) {
			words[i] = `"` + fold(word) + `"`
		}
	}
	return strings.Join(words, " ")
}

func fold(word string) string {
	for unit := 1; unit <= maxUnit && len(word) >= minFolded; unit++ {
		if word[unit:] == word[:len(word)-unit] {
			return fmt.Sprintf("{%d*%s}%s", len(word)/unit, escape(word[:unit]), escape(word[:len(word)%unit]))
		}
	}
	return escape(word)
}

// escape is not strconv.Quote, which leaves braces to be read as placeholders, and has escapes that test files lack.
func escape(word string) string {
	var text strings.Builder
	for _, b := range []byte(word) {
		if b < ' ' || b > '~' || strings.IndexByte(`"\{}`, b) >= 0 {
			fmt.Fprintf(&text, `\x%02x`, b)
		} else {
			text.WriteByte(b)
		}
	}
	return text.String()
}
