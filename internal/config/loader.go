package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/sorrel-db/sorrel/internal/words"
)

// maxText bounds all the text of one configuration, included files too.
const maxText = 16 * mb

var (
	errArity           = errors.New("wrong number of arguments")
	errTrailingComment = errors.New("a comment must be on a line of its own")
)

// Read applies configuration text to c, which must not be shared yet. Errors
// call the text name. After an error, c is unchanged.
func (c *Config) Read(name string, text io.Reader) error {
	draft := *c
	l := newLoader(&draft)
	if err := l.read(name, text); err != nil {
		return err
	}
	if _, err := l.finish(); err != nil {
		return err
	}
	*c = draft
	return nil
}

// A loader applies directives to a Config at start-up.
type loader struct {
	config    *Config
	textLeft  int64
	filesLeft int
	open      []fs.FileInfo // the chain of includes
	given     map[*setting]bool
	// Refusals wait for the end, as a later line or flag may switch the setting
	// off again, and so that the operator sees all of them at once.
	refusals []refusal
}

type refusal struct {
	setting *setting
	err     error
}

// A place is where a directive was written.
type place string

func placeOf(file string, line int) place { return place(fmt.Sprintf("%s:%d", file, line)) }

func (p place) wrap(err error) error { return fmt.Errorf("%s: %w", p, err) }

func newLoader(c *Config) *loader {
	return &loader{config: c, textLeft: maxText, filesLeft: maxFiles, given: map[*setting]bool{}}
}

func (l *loader) read(name string, r io.Reader) error {
	text, err := io.ReadAll(io.LimitReader(r, l.textLeft+1))
	if err != nil {
		return fmt.Errorf("reading %s: %w", name, err)
	}
	if l.textLeft -= int64(len(text)); l.textLeft < 0 {
		return fmt.Errorf("%s: the configuration is larger than %d MiB", name, maxText/mb)
	}
	number := 0
	for line := range bytes.Lines(text) {
		number++
		directive, err := parseLine(line)
		if err == nil && len(directive) == 0 {
			continue
		}
		at := placeOf(name, number)
		if err != nil {
			return at.wrap(err)
		}
		if err := l.apply(at, directive); err != nil {
			return err
		}
	}
	return nil
}

// parseLine returns the words of a line: none for a blank line or a comment.
func parseLine(line []byte) ([]string, error) {
	// Files that were joined together have byte order marks past their first line.
	line = bytes.Trim(bytes.TrimPrefix(line, []byte(byteOrderMark)), " \t\r\n")
	switch {
	// Either of these would silently hide the directives that follow it.
	case bytes.IndexByte(line, 0) >= 0:
		return nil, errors.New("the line has a NUL byte; save the file as UTF-8")
	case bytes.IndexByte(line, '\r') >= 0:
		return nil, errors.New("the line has a carriage return within it; end lines with LF or CRLF")
	case bytes.HasPrefix(line, []byte("#")):
		return nil, nil
	}
	return split(line)
}

func split(line []byte) ([]string, error) {
	found, err := words.Split(line)
	texts := make([]string, len(found))
	for i, word := range found {
		texts[i] = string(word)
	}
	return texts, err
}

// apply carries out one directive: a name and its values.
func (l *loader) apply(at place, directive []string) error {
	name, values := strings.ToLower(directive[0]), directive[1:]
	decl := byName[name]
	var err error
	switch {
	case name == includeDirective:
		if err = checkValues(values, false); err == nil {
			err = l.include(values[0])
		}
	case decl == nil:
		return at.wrap(unknownDirective(name, len(values) > 0))
	case decl.add != nil:
		if err = checkValues(values, true); err == nil {
			err = decl.add(l.config, Directive{string(at), values})
		}
	default:
		if err = checkValues(values, decl.list); err == nil {
			err = l.set(decl, strings.Join(values, " "))
		}
		l.refusals = slices.DeleteFunc(l.refusals, func(r refusal) bool { return r.setting == decl })
	}
	if err == nil {
		return nil
	}
	err = at.wrap(fmt.Errorf("%s: %w", name, err))
	if errors.Is(err, errUnsupported) {
		l.refusals = append(l.refusals, refusal{decl, err})
		return nil
	}
	return err
}

func (l *loader) set(decl *setting, text string) error {
	if decl.adds && l.given[decl] && text != "" {
		text = decl.get(l.config) + " " + text
	}
	l.given[decl] = true
	return decl.set(l.config, text)
}

func checkValues(values []string, list bool) error {
	switch {
	case len(values) > 1 && slices.Contains(values[1:], "#"):
		return errTrailingComment
	case !list && len(values) != 1:
		return fmt.Errorf("%w: expected one value, found %d", errArity, len(values))
	}
	return nil
}

// finish returns the Config, unless something unsupported was left switched on.
func (l *loader) finish() (*Config, error) {
	if err := errors.Join(l.config.Sentinel.check(), l.config.settleCluster()); err != nil {
		return nil, err
	}
	if len(l.refusals) == 0 {
		l.config.followSaveRules()
		return l.config, nil
	}
	errs := make([]error, len(l.refusals))
	for i, r := range l.refusals {
		errs[i] = r.err
	}
	return nil, errors.Join(errs...)
}
