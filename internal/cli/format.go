package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/words"
)

type format uint8

const (
	formatted format = iota
	raw
	csv
	json
)

// A style is how replies are printed.
type style struct {
	format         format
	between, after string // the delimiters of the raw format
}

func (s style) render(r resp.Reply) string {
	switch s.format {
	case raw:
		return string(append(s.appendRaw(nil, r), s.after...))
	case csv:
		return string(append(appendCSV(nil, r), '\n'))
	case json:
		return string(append(appendJSON(nil, r), '\n'))
	default:
		return string(append(appendFormatted(nil, r, 0), '\n'))
	}
}

func isAggregate(r resp.Reply) bool {
	return r.Kind == resp.KindArray || r.Kind == resp.KindSet || r.Kind == resp.KindMap || r.Kind == resp.KindPush
}

func truth(r resp.Reply) string { return strconv.FormatBool(r.Text == "t") }

func quote(text string) string { return string(words.AppendQuoted(nil, []byte(text))) }

// appendFormatted appends a reply without its last line end. Its further lines are indented.
func appendFormatted(b []byte, r resp.Reply, indent int) []byte {
	switch r.Kind {
	case resp.KindStatus, resp.KindVerbatim:
		return append(b, r.Text...)
	case resp.KindBulk:
		return words.AppendQuoted(b, []byte(r.Text))
	case resp.KindError:
		return append(b, "(error) "+r.Text...)
	case resp.KindInt:
		return append(b, "(integer) "+r.Text...)
	case resp.KindDouble:
		return append(b, "(double) "+r.Text...)
	case resp.KindBigNumber:
		return append(b, "(big number) "+r.Text...)
	case resp.KindBool:
		return append(b, "("+truth(r)+")"...)
	case resp.KindNull:
		return append(b, "(nil)"...)
	case resp.KindMap:
		return appendNumbered(b, r, indent, "hash", '#')
	case resp.KindSet:
		return appendNumbered(b, r, indent, "set", '~')
	case resp.KindPush:
		return appendNumbered(b, r, indent, "push", ')')
	default:
		return appendNumbered(b, r, indent, "array", ')')
	}
}

func appendNumbered(b []byte, r resp.Reply, indent int, noun string, mark rune) []byte {
	if len(r.Elems) == 0 {
		return append(b, "(empty "+noun+")"...)
	}
	stride := 1
	if r.Kind == resp.KindMap {
		stride = 2
	}
	count := len(r.Elems) / stride
	width := len(strconv.Itoa(count))
	inner := indent + width + len(") ")
	for i := range count {
		if i > 0 {
			b = appendLineBreak(b, indent)
		}
		b = appendFormatted(fmt.Appendf(b, "%*d%c ", width, i+1, mark), r.Elems[i*stride], inner)
		if r.Kind == resp.KindMap {
			value := r.Elems[i*stride+1]
			if b = append(b, " => "...); spansLines(value) {
				b = appendLineBreak(b, inner)
			}
			b = appendFormatted(b, value, inner)
		}
	}
	return b
}

func appendLineBreak(b []byte, indent int) []byte { return fmt.Appendf(b, "\n%*s", indent, "") }

func spansLines(r resp.Reply) bool {
	if n := len(r.Elems); n == 1 || n == 2 && r.Kind == resp.KindMap {
		return spansLines(r.Elems[n-1])
	}
	return len(r.Elems) > 0
}

func (s style) appendRaw(b []byte, r resp.Reply) []byte {
	switch r.Kind {
	case resp.KindError:
		return append(b, r.Text+"\n"...)
	case resp.KindBool:
		return append(b, "("+truth(r)+")"...)
	default:
		b = append(b, r.Text...)
	}
	for i, elem := range r.Elems {
		if r.Kind == resp.KindMap && i%2 == 1 {
			b = append(b, ' ')
		} else if i > 0 {
			b = append(b, s.between...)
		}
		b = s.appendRaw(b, elem)
	}
	return b
}

func appendCSV(b []byte, r resp.Reply) []byte {
	switch r.Kind {
	case resp.KindBulk, resp.KindStatus, resp.KindVerbatim:
		return words.AppendQuoted(b, []byte(r.Text))
	case resp.KindError:
		return words.AppendQuoted(append(b, "ERROR,"...), []byte(r.Text))
	case resp.KindBool:
		return append(b, truth(r)...)
	case resp.KindNull:
		return append(b, "NULL"...)
	default:
		b = append(b, r.Text...)
	}
	for i, elem := range r.Elems {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendCSV(b, elem)
	}
	return b
}

func appendJSON(b []byte, r resp.Reply) []byte {
	switch r.Kind {
	case resp.KindBulk, resp.KindStatus, resp.KindVerbatim:
		return appendJSONString(b, r.Text)
	case resp.KindError:
		return appendJSONString(append(b, "error:"...), r.Text)
	case resp.KindBool:
		return append(b, truth(r)...)
	case resp.KindNull:
		return append(b, "null"...)
	case resp.KindInt, resp.KindDouble, resp.KindBigNumber:
		return append(b, r.Text...)
	case resp.KindMap:
		b = append(b, '{')
		for i := 0; i < len(r.Elems); i += 2 {
			if i > 0 {
				b = append(b, ',')
			}
			b = appendJSON(append(appendJSONKey(b, r.Elems[i]), ':'), r.Elems[i+1])
		}
		return append(b, '}')
	default:
		b = append(b, '[')
		for i, elem := range r.Elems {
			if i > 0 {
				b = append(b, ',')
			}
			b = appendJSON(b, elem)
		}
		return append(b, ']')
	}
}

// appendJSONKey makes a string of any key. Like redis-cli, it escapes nothing again within an
// aggregate: that would double the text at each level of keys within keys.
func appendJSONKey(b []byte, key resp.Reply) []byte {
	if isAggregate(key) || key.Kind == resp.KindBool || key.Kind == resp.KindNull {
		return append(appendJSON(append(b, '"'), key), '"')
	}
	return appendJSONString(b, key.Text)
}

// appendJSONString leaves bytes that are not UTF-8 as they are, where encoding/json would lose them.
func appendJSONString(b []byte, text string) []byte {
	const escaped, letters = "\\\"\n\r\t\b\f", `\"nrtbf`
	b = append(b, '"')
	for _, char := range []byte(text) {
		if at := strings.IndexByte(escaped, char); at >= 0 {
			b = append(b, '\\', letters[at])
		} else if char < ' ' {
			b = fmt.Appendf(b, `\u%04x`, char)
		} else {
			b = append(b, char)
		}
	}
	return append(b, '"')
}
