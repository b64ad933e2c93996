package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	includeDirective = "include"
	wildcards        = "*?["

	maxIncludeDepth = 16
	// maxFiles stops includes that are shallow yet multiply at each level.
	maxFiles = 1024
)

// include reads a file, or every file that a pattern matches in order of name.
// Only a pattern may match nothing.
func (l *loader) include(pattern string) error {
	if !strings.ContainsAny(pattern, wildcards) {
		return l.readFile(l.config.Path(pattern))
	}
	// Wildcards in the name of the folder that the pattern starts from are literal.
	base := Config{Dir: strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]").Replace(l.config.Dir)}
	paths, err := filepath.Glob(base.Path(pattern))
	if err != nil {
		return fmt.Errorf("%q: %w", pattern, err)
	}
	for _, path := range paths {
		// As in a shell, a wildcard passes over dot files, such as an editor's backups.
		if isDotFile(path) && !isDotFile(pattern) {
			continue
		}
		if err := l.readFile(path); err != nil {
			return err
		}
	}
	return nil
}

func isDotFile(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") }

func (l *loader) readFile(path string) error {
	if len(l.open) == maxIncludeDepth {
		return fmt.Errorf("files are nested more than %d deep", maxIncludeDepth)
	}
	if l.filesLeft--; l.filesLeft < 0 {
		return fmt.Errorf("the configuration has more than %d files", maxFiles)
	}
	file, err := os.Open(path)
	if err != nil {
		return pathError(err)
	}
	defer func() { _ = file.Close() }() // it was only read
	info, err := file.Stat()
	if err != nil {
		return pathError(err)
	}
	if slices.ContainsFunc(l.open, func(outer fs.FileInfo) bool { return os.SameFile(outer, info) }) {
		return fmt.Errorf("%q includes itself", path)
	}
	l.open = append(l.open, info)
	defer func() { l.open = l.open[:len(l.open)-1] }()
	return l.read(path, file)
}

// pathError quotes the path in err, which is the operator's text, and drops the
// name of the system call.
func pathError(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%q: %w", failed.Path, failed.Err)
	}
	return err
}
