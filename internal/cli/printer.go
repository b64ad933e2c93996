package cli

import (
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Sequences that steer a terminal.
const (
	clearScreen = "\x1b[H\x1b[2J"
	clearRest   = "\x1b[K"
	rewriteLine = "\x1b[0G\x1b[2K"
	bold        = "\x1b[1m"
	grey        = "\x1b[90m"
	yellow      = "\x1b[33m"
	plain       = "\x1b[0m"
)

// A printer is a stream of output. It keeps its first error, and then prints no more.
type printer struct {
	to    io.Writer
	tames bool // it is a terminal, which no server's text may steer
	err   error
}

func (p *printer) print(text string) {
	if p.tames {
		text = tame(text)
	}
	p.steer(text)
}

func (p *printer) printf(format string, args ...any) { p.print(fmt.Sprintf(format, args...)) }

// steer prints text of the client's own, which may have escape sequences.
func (p *printer) steer(text string) {
	if p.err == nil {
		_, p.err = io.WriteString(p.to, text)
	}
}

// tame spells out control characters, other than tabs and line ends, and bytes that are not UTF-8.
func tame(text string) string {
	tamed := make([]byte, 0, len(text))
	for text != "" {
		char, size := utf8.DecodeRuneInString(text)
		isLayout := char == '\n' || char == '\t' || strings.HasPrefix(text, "\r\n")
		if unicode.IsControl(char) && !isLayout || char == utf8.RuneError && size == 1 {
			tamed = append(tamed, strings.Trim(quote(text[:size]), `"`)...)
		} else {
			tamed = append(tamed, text[:size]...)
		}
		text = text[size:]
	}
	return string(tamed)
}
