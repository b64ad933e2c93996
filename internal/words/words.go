// Package words splits a line into arguments by the quoting rules that Redis
// applies to inline commands and to the lines of its configuration file.
//
// Blanks separate words. A quote may open anywhere in a word, but its closing
// quote must end the word. Double quotes know the escapes \n, \r, \t, \b, \a
// and \xHH, and take any other escaped byte literally; single quotes know only
// \'. A NUL byte ends the line.
package words

import (
	"bytes"
	"encoding/hex"
	"errors"
)

// ErrUnbalanced reports a quote that is never closed, or that is closed in the
// middle of a word.
var ErrUnbalanced = errors.New("unbalanced quotes")

const (
	// Vertical tab and form feed are skipped between words, yet do not end a
	// bare word.
	blanks      = " \t\r\n\v\f"
	bareWordEnd = " \t\r\n\"'"
)

// Split returns the words of line, unquoted. They do not alias line.
func Split(line []byte) ([][]byte, error) {
	line, _, _ = bytes.Cut(line, []byte{0})

	var words [][]byte
	text := make([]byte, 0, len(line)) // holds every word: unquoting never adds bytes
	for {
		if line = bytes.TrimLeft(line, blanks); len(line) == 0 {
			return words, nil
		}
		start := len(text)
		var err error
		if text, line, err = appendWord(text, line); err != nil {
			return nil, err
		}
		words = append(words, text[start:len(text):len(text)])
	}
}

// appendWord appends the word that opens line to dst, and returns what follows it.
func appendWord(dst, line []byte) (text, rest []byte, err error) {
	end := bytes.IndexAny(line, bareWordEnd)
	if end < 0 {
		return append(dst, line...), nil, nil
	}
	dst, line = append(dst, line[:end]...), line[end:]
	quote := line[0]
	if quote != '"' && quote != '\'' {
		return dst, line, nil
	}

	for line = line[1:]; len(line) > 0 && line[0] != quote; {
		b, width := unescape(line, quote)
		dst, line = append(dst, b), line[width:]
	}
	if len(line) == 0 || len(line) > 1 && !bytes.ContainsAny(line[1:2], blanks) {
		return nil, nil, ErrUnbalanced
	}
	return dst, line[1:], nil
}

// unescape decodes the first byte of s, which lies inside the given quote, and
// says how much of s spells it.
func unescape(s []byte, quote byte) (b byte, width int) {
	if s[0] != '\\' || len(s) == 1 || quote == '\'' && s[1] != '\'' {
		return s[0], 1
	}
	switch s[1] {
	case 'n':
		return '\n', 2
	case 'r':
		return '\r', 2
	case 't':
		return '\t', 2
	case 'b':
		return '\b', 2
	case 'a':
		return '\a', 2
	case 'x':
		var decoded [1]byte
		if n, _ := hex.Decode(decoded[:], s[2:min(4, len(s))]); n == 1 {
			return decoded[0], 4
		}
	}
	return s[1], 2
}
