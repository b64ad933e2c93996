package syntax

import (
	"fmt"
	"strings"

	"github.com/sorrel-db/sorrel/internal/lua/number"
)

// A token's kind is one of these, or else the keyword or symbol itself.
const (
	kindEOF    = "<eof>"
	kindName   = "<name>"
	kindNumber = "<number>"
	kindString = "<string>"
)

type token struct {
	kind   string
	text   string // as an error message quotes it
	str    string // the value of a string
	number float64
}

type scanner struct {
	src      string
	pos      int
	line     int // where tok ends
	lastLine int // where the token before it ends
	tok      token
	progress func()
}

func (s *scanner) failNear(message, near string) {
	near, _, _ = strings.Cut(near, "\x00")
	panic(&Error{Line: s.line, Message: message + " near '" + near + "'"})
}

func (s *scanner) fail(message string) { s.failNear(message, s.tok.text) }

// peek returns the byte at an offset from the position, or 0 past the end.
func (s *scanner) peek(offset int) byte {
	if s.pos+offset < len(s.src) {
		return s.src[s.pos+offset]
	}
	return 0
}

func (s *scanner) atEnd() bool { return s.pos >= len(s.src) }

func isDigit(c byte) bool   { return c-'0' < 10 }
func isLetter(c byte) bool  { return c|0x20-'a' < 26 || c == '_' }
func isNewline(c byte) bool { return c == '\n' || c == '\r' }

func isKeyword(word string) bool {
	switch word {
	case "and", "break", "do", "else", "elseif", "end", "false", "for", "function", "if", "in",
		"local", "nil", "not", "or", "repeat", "return", "then", "true", "until", "while":
		return true
	}
	return false
}

func (s *scanner) next() {
	s.progress()
	s.lastLine = s.line
	s.skipSpace()
	switch c := s.peek(0); {
	case s.atEnd():
		s.tok = token{kind: kindEOF, text: kindEOF}
	case isLetter(c):
		start := s.pos
		s.skipWord()
		s.tok = token{kind: kindName, text: s.src[start:s.pos]}
		if isKeyword(s.tok.text) {
			s.tok.kind = s.tok.text
		}
	case isDigit(c) || c == '.' && isDigit(s.peek(1)):
		s.numeral()
	case c == '"' || c == '\'':
		s.quoted(c)
	case c == '[' && (s.peek(1) == '[' || s.peek(1) == '='):
		opener := s.opener()
		if !isLongBracket(opener) {
			s.failNear("invalid long string delimiter", opener)
		}
		body, closer := s.bracketed(opener, "string")
		s.tok = token{kind: kindString, str: body, text: opener + body + closer}
	default:
		s.symbol(c)
	}
}

func (s *scanner) symbol(c byte) {
	size := 1
	switch {
	case c == '.' && s.peek(1) == '.' && s.peek(2) == '.':
		size = 3
	case c == '.' && s.peek(1) == '.', s.peek(1) == '=' && strings.IndexByte("=<>~", c) >= 0:
		size = 2
	}
	text := s.src[s.pos : s.pos+size]
	s.pos += size
	s.tok = token{kind: text, text: text}
	if c < ' ' || c == 0x7f {
		s.tok.text = fmt.Sprintf("char(%d)", c)
	}
}

func (s *scanner) skipWord() {
	for isLetter(s.peek(0)) || isDigit(s.peek(0)) {
		s.pos++
	}
}

func (s *scanner) newline() {
	if isNewline(s.peek(1)) && s.peek(1) != s.peek(0) {
		s.pos++
	}
	s.pos++
	s.line++
}

func (s *scanner) skipSpace() {
	for {
		switch c := s.peek(0); {
		case isNewline(c):
			s.newline()
		case c == ' ' || c == '\t' || c == '\v' || c == '\f':
			s.pos++
		case c == '-' && s.peek(1) == '-':
			s.pos += 2
			s.skipComment()
		default:
			return
		}
	}
}

func (s *scanner) skipComment() {
	if opener := s.opener(); isLongBracket(opener) {
		s.bracketed(opener, "comment")
		return
	}
	for !s.atEnd() && !isNewline(s.peek(0)) {
		s.pos++
	}
}

// opener returns as much of a long bracket, such as "[==[", as is at the position.
func (s *scanner) opener() string {
	rest, found := strings.CutPrefix(s.src[s.pos:], "[")
	if found {
		rest = strings.TrimPrefix(strings.TrimLeft(rest, "="), "[")
	}
	return s.src[s.pos : len(s.src)-len(rest)]
}

func isLongBracket(opener string) bool { return len(opener) > 1 && opener[len(opener)-1] == '[' }

// bracketed reads a long string or comment, from its opener to its closer.
func (s *scanner) bracketed(opener, what string) (body, closer string) {
	s.pos += len(opener)
	if isNewline(s.peek(0)) {
		s.newline()
	}
	closer = strings.ReplaceAll(opener, "[", "]")
	raw, _, closed := strings.Cut(s.src[s.pos:], closer)
	if body = raw; strings.Contains(raw, "\r") {
		body = strings.NewReplacer("\r\n", "\n", "\n\r", "\n", "\r", "\n").Replace(raw)
	}
	s.line += strings.Count(body, "\n")
	if !closed {
		s.failNear("unfinished long "+what, kindEOF)
	}
	s.pos += len(raw) + len(closer)
	return body, closer
}

// numeral takes all that touches a number, since that is what an error must quote.
func (s *scanner) numeral() {
	start := s.pos
	for isDigit(s.peek(0)) || s.peek(0) == '.' {
		s.pos++
	}
	if s.peek(0)|0x20 == 'e' && (s.peek(1) == '+' || s.peek(1) == '-') {
		s.pos += 2
	}
	s.skipWord()
	text := s.src[start:s.pos]
	f, ok := number.Parse(text)
	if !ok {
		s.failNear("malformed number", text)
	}
	s.tok = token{kind: kindNumber, text: text, number: f}
}

func (s *scanner) quoted(quote byte) {
	if body, _, closed := strings.Cut(s.src[s.pos+1:], string(quote)); closed && isPlain(body) {
		end := s.pos + len(body) + 2
		s.tok, s.pos = token{kind: kindString, text: s.src[s.pos:end], str: body}, end
		return
	}
	text := []byte{quote}
	for s.pos++; s.peek(0) != quote; {
		switch c := s.peek(0); {
		case s.atEnd():
			s.failNear("unfinished string", kindEOF)
		case isNewline(c):
			s.failNear("unfinished string", string(text))
		case c == '\\':
			s.pos++
			text = s.escape(text)
		default:
			text = append(text, c)
			s.pos++
		}
	}
	s.pos++
	whole := string(append(text, quote))
	s.tok = token{kind: kindString, text: whole, str: whole[1 : len(whole)-1]}
}

// isPlain reports whether all the bytes between two quotes stand for themselves.
func isPlain(body string) bool {
	return !strings.Contains(body, `\`) && !strings.Contains(body, "\n") && !strings.Contains(body, "\r")
}

func (s *scanner) escape(text []byte) []byte {
	c := s.peek(0)
	switch {
	case isNewline(c):
		s.newline()
		return append(text, '\n')
	case isDigit(c):
		code := 0
		for end := s.pos + 3; s.pos < end && isDigit(s.peek(0)); s.pos++ {
			code = code*10 + int(s.peek(0)-'0')
		}
		if code > 255 {
			s.failNear("escape sequence too large", string(text))
		}
		return append(text, byte(code))
	}
	s.pos++
	if i := strings.IndexByte("abfnrtv", c); i >= 0 {
		c = "\a\b\f\n\r\t\v"[i]
	}
	return append(text, c)
}
