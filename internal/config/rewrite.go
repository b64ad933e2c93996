package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/sorrel-db/sorrel/internal/persist/disk"
)

// ErrNoFile is the refusal to rewrite a configuration that came from no file.
var ErrNoFile = errors.New("the server is running without a config file")

// A UserUpdate is given the words of the user directives, and returns what each should now be, or nil
// for one that should go. Any further directives that are needed follow those.
type UserUpdate func(declared [][]string) [][]string

// Rewrite answers CONFIG REWRITE: it edits the file, as little as it can, so that a start from that alone
// gives the present settings. It changes no included file, and no file at all if it fails.
func (s *Store) Rewrite(users UserUpdate) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	r := rewriter{want: s.Current()}
	if r.want.File == "" {
		return ErrNoFile
	}
	old, err := readToRewrite(r.want.File)
	if err != nil {
		return err
	}
	r.draft = newDraft(old)
	if err := r.updateAccess(users); err != nil {
		return err
	}
	if err := r.updateSettings(); err != nil {
		return err
	}
	return pathError(disk.Replace(r.want.File, r.bytes()))
}

// readToRewrite takes a file that is gone as empty.
func readToRewrite(path string) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, pathError(err)
	case !info.Mode().IsRegular() || info.Size() > maxText:
		return nil, fmt.Errorf("%q is not a regular file of at most %d MiB", path, maxText/mb)
	}
	text, err := os.ReadFile(path)
	return text, pathError(err)
}

// A rewriter learns what a draft means by loading it, so includes, aliases and
// settings that follow one another need no rules of their own here.
type rewriter struct {
	*draft
	want *Config
}

func (r *rewriter) load() (*loader, error) {
	l := newLoader(Default())
	err := l.read(r.want.File, bytes.NewReader(r.bytes()))
	l.config.followSaveRules()
	return l, err
}

// updateSettings first changes a setting where it stands. If an include still overrides it, it moves to the end.
func (r *rewriter) updateSettings() error {
	tries := map[*setting]int{}
	for {
		l, err := r.load()
		if err != nil {
			return err
		}
		settled := true
		for i := range settings {
			s := &settings[i]
			refused := slices.ContainsFunc(l.refusals, func(f refusal) bool { return f.setting == s })
			if !refused && (s.get == nil || s.transient || s.get(l.config) == s.get(r.want)) {
				continue
			}
			if tries[s]++; s.get == nil || tries[s] > 2 {
				return fmt.Errorf("the file cannot be made to give the present %s", s.names[0])
			}
			r.state(s, tries[s] == 2)
			settled = false
		}
		if settled {
			return nil
		}
	}
}

// state leaves one line for a setting, with its present value.
func (r *rewriter) state(s *setting, atEnd bool) {
	values := []string{s.get(r.want)}
	if s.list && values[0] != "" {
		values = strings.Fields(values[0])
	}
	lines := r.find(s.names...)
	if includes := r.find(includeDirective); s.names[0] == "dir" && len(includes) > 0 {
		// An include's relative path starts from the dir that comes before it.
		lines = slices.DeleteFunc(lines, func(at int) bool { return at < slices.Max(includes) })
	}
	if last := len(lines) - 1; last >= 0 && !atEnd {
		r.replace(lines[last], values)
		lines = lines[:last]
	} else {
		if s.adds && atEnd && values[0] != "" {
			r.add(s.names[0], []string{""}) // it clears what the includes have added up
		}
		r.add(s.names[0], values)
	}
	for _, at := range lines {
		r.remove(at)
	}
}

// updateAccess must be the first edit, since it finds lines by their numbers.
func (r *rewriter) updateAccess(update UserUpdate) error {
	l, err := r.load()
	if err != nil {
		return err
	}
	loaded := l.config.Access
	if r.want.Access.File == "" {
		if err := r.updateUsers(loaded.Users, update); err != nil {
			return err
		}
	}
	for _, rename := range r.want.Access.Renames {
		if at := slices.IndexFunc(loaded.Renames, func(d Directive) bool { return slices.Equal(d.Words, rename.Words) }); at >= 0 {
			loaded.Renames = slices.Delete(loaded.Renames, at, at+1)
		} else {
			r.add("rename-command", rename.Words)
		}
	}
	return nil
}

func (r *rewriter) updateUsers(declared []Directive, update UserUpdate) error {
	lines := map[place]int{}
	for _, at := range r.find("user") {
		lines[placeOf(r.want.File, at+1)] = at
	}
	old := make([][]string, len(declared))
	for i, d := range declared {
		old[i] = d.Words
	}
	for i, words := range update(old) {
		if i >= len(old) {
			r.add("user", words)
			continue
		}
		switch at, inFile := lines[place(declared[i].Place)]; {
		case slices.Equal(words, old[i]):
		case !inFile: // a user cannot be declared twice, so no later line could override it
			return fmt.Errorf("%s: user %q has changed, but is declared in an included file", declared[i].Place, old[i][0])
		case words == nil:
			r.remove(at)
		default:
			r.replace(at, words)
		}
	}
	return nil
}
