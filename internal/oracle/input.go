package oracle

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/sorrel-db/sorrel/internal/words"
)

// placeholder matches {COUNT*TEXT}, {id CONN}, {addr CONN} and {server}. Other
// braces, such as hash tags, are ordinary text.
var placeholder = regexp.MustCompile(`\{(?:(\d{1,7})\*([^{}]+)|(id|addr) (\w+)|server)\}`)

// inputLines returns the lines of a block, less blanks and comments.
func inputLines(input string) []string {
	var lines []string
	for line := range strings.Lines(input) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines
}

// expand fills in a line's placeholders and splits it into words.
func (s *script) expand(line string) ([]string, error) {
	var failure error
	line = placeholder.ReplaceAllStringFunc(s.server.nameNodes(line), func(match string) string {
		text, err := s.fill(placeholder.FindStringSubmatch(match))
		failure = errors.Join(failure, err)
		return text
	})
	if failure != nil {
		return nil, failure
	}
	return splitWords(line)
}

func (s *script) fill(groups []string) (string, error) {
	count, text, property, connName := groups[1], groups[2], groups[3], groups[4]
	conn, open := s.conns[connName]
	switch {
	case count != "":
		n, err := strconv.Atoi(count)
		return strings.Repeat(text, n), err
	case property == "":
		return s.server.Addr, nil
	case !open:
		return "", fmt.Errorf("connection %s is not open", connName)
	case property == "addr":
		return conn.LocalAddr(), nil
	default:
		id, err := s.ask(connName, "CLIENT", "ID")
		return id.Text, err
	}
}

func splitWords(line string) ([]string, error) {
	split, err := words.Split([]byte(line))
	if err != nil {
		return nil, err
	}
	if len(split) == 0 {
		return nil, errors.New("the line has no words")
	}
	args := make([]string, len(split))
	for i, word := range split {
		args[i] = string(word)
	}
	return args, nil
}
