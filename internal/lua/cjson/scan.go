package cjson

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/sorrel-db/sorrel/internal/lua"
	"github.com/sorrel-db/sorrel/internal/lua/number"
)

// scanBytes is the most text that is looked through between two counts of steps.
const scanBytes = 64 << 10

type token uint8

const (
	tokenObjectBegin token = iota
	tokenObjectEnd
	tokenArrayBegin
	tokenArrayEnd
	tokenString
	tokenNumber
	tokenBoolean
	tokenNull
	tokenColon
	tokenComma
	tokenEnd
	tokenInvalid
)

func (t token) String() string {
	return [...]string{
		"T_OBJ_BEGIN", "T_OBJ_END", "T_ARR_BEGIN", "T_ARR_END", "T_STRING", "T_NUMBER",
		"T_BOOLEAN", "T_NULL", "T_COLON", "T_COMMA", "T_END", "T_ERROR",
	}[t]
}

// scanner splits text into tokens. A zero byte ends the text.
type scanner struct {
	*settings
	m     *lua.Machine
	text  string
	at    int
	isKey bool // a string here is the key of an object

	token   token
	start   int       // of the token, or of what is wrong in it
	value   lua.Value // of a string, number, boolean or null
	problem string    // with an invalid token
}

func (s *scanner) peek() byte {
	if s.at < len(s.text) {
		return s.text[s.at]
	}
	return 0
}

func (s *scanner) fail(problem string) { s.token, s.start, s.problem = tokenInvalid, s.at, problem }

func (s *scanner) scan() {
	for {
		s.m.Step(1)
		s.start = s.at
		switch c := s.peek(); c {
		case ' ', '\t', '\n', '\r':
			s.at++
			continue
		case 0:
			s.token = tokenEnd
		case '{':
			s.token, s.at = tokenObjectBegin, s.at+1
		case '}':
			s.token, s.at = tokenObjectEnd, s.at+1
		case '[':
			s.token, s.at = tokenArrayBegin, s.at+1
		case ']':
			s.token, s.at = tokenArrayEnd, s.at+1
		case ':':
			s.token, s.at = tokenColon, s.at+1
		case ',':
			s.token, s.at = tokenComma, s.at+1
		case '"':
			s.scanString()
		case '-', '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
			s.scanNumber()
		default:
			s.scanWord()
		}
		return
	}
}

func (s *scanner) scanKey() {
	s.isKey = true
	s.scan()
	s.isKey = false
}

func (s *scanner) skipByte(c byte) bool {
	found := s.peek() == c
	if found {
		s.at++
	}
	return found
}

func (s *scanner) skip(word string) bool {
	found := strings.HasPrefix(s.text[s.at:], word)
	if found {
		s.at += len(word)
	}
	return found
}

func (s *scanner) scanWord() {
	switch rest := s.text[s.at:]; {
	case s.skip("true"):
		s.token, s.value = tokenBoolean, lua.Bool(true)
	case s.skip("false"):
		s.token, s.value = tokenBoolean, lua.Bool(false)
	case s.skip("null"):
		s.token, s.value = tokenNull, null()
	case s.decodeInvalid == on && (rest[0] == '+' || rest[0] > '9' && number.Span(rest) > 0):
		s.scanNumber()
	default:
		s.fail("invalid token")
	}
}

func (s *scanner) scanNumber() {
	text := s.text[s.at:]
	text = text[:number.Span(text)]
	s.m.StepBytes(len(text))
	f, ok := number.Parse(text)
	if !ok || s.decodeInvalid == off && isForeign(s.text[s.at:]) {
		s.fail("invalid number")
		return
	}
	s.token, s.value, s.at = tokenNumber, lua.Number(f), s.at+len(text)
}

// isForeign reports whether text starts with a word, a hexadecimal number or a
// needless zero. Redis lets the rest of C's forms pass, such as "1." and "-.5".
func isForeign(text string) bool {
	text = strings.TrimPrefix(text, "-")
	return text[0] > '9' || len(text) > 1 && text[0] == '0' && (text[1]|0x20 == 'x' || text[1] >= '0' && text[1] <= '9')
}

// scanPlain returns the text up to the next quote, escape or end.
func (s *scanner) scanPlain() string {
	text, from := s.text, s.at
	at := from
	for ; at < len(text) && text[at] != '"' && text[at] != '\\' && text[at] != 0; at++ {
		if at%scanBytes == scanBytes-1 {
			s.m.StepBytes(scanBytes)
		}
	}
	s.at = at
	return text[from:at]
}

func (s *scanner) scanString() {
	s.token, s.at = tokenString, s.at+1
	plain := s.scanPlain()
	if s.skipByte('"') {
		if s.isKey {
			s.value = s.m.NewName(plain)
		} else {
			s.value = s.m.NewString(plain)
		}
		return
	}
	out := s.m.NewBuffer()
	for out.Add(plain); s.peek() == '\\' && s.unescape(&out); {
		out.Add(s.scanPlain())
	}
	s.value = out.Finish()
	if s.token == tokenString && !s.skipByte('"') {
		s.fail("unexpected end of string")
	}
}

// unescape reads one escape, or reports false and fails the token.
func (s *scanner) unescape(out *lua.Buffer) bool {
	rest := s.text[s.at:]
	if len(rest) > 1 {
		if i := strings.IndexByte(escapeLetters, rest[1]); i >= 0 {
			out.AddByte(escapedBytes[i])
			s.at += 2
			return true
		}
	}
	if !strings.HasPrefix(rest, `\u`) {
		s.fail("invalid escape code")
		return false
	}
	r, ok := codeUnit(rest)
	size := unitBytes
	if utf16.IsSurrogate(r) {
		low, _ := codeUnit(rest[unitBytes:])
		r, size = utf16.DecodeRune(r, low), 2*unitBytes
		ok = r != utf8.RuneError
	}
	if !ok {
		s.fail("invalid unicode escape code")
		return false
	}
	out.Add(string(r))
	s.at += size
	return true
}

const unitBytes = len(`\u0000`)

func codeUnit(text string) (rune, bool) {
	if len(text) < unitBytes || !strings.HasPrefix(text, `\u`) {
		return 0, false
	}
	unit, err := strconv.ParseUint(text[2:unitBytes], 16, 16)
	return rune(unit), err == nil
}
