package config

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
)

var errNotOption = errors.New("expected an option of the form --name value; a configuration file must come first")

// FromArgs builds a Config from the arguments of redis-server, without the
// program's name:
//
//	[redis.conf] [--sentinel] [--name value ...]
//
// A "-" as the first or last argument reads stdin too. The file is applied
// first, then stdin, then the options.
func FromArgs(args []string, stdin io.Reader) (*Config, error) {
	l := newLoader(Default())
	args = l.config.takeSentinelFlag(args)
	first, end := 0, len(args) // the options are args[first:end]
	if end > 0 && !strings.HasPrefix(args[0], "-") {
		first++
		path, err := filepath.Abs(args[0])
		if err != nil {
			return nil, err
		}
		l.config.File = path
		if err := l.readFile(path); err != nil {
			return nil, err
		}
	}
	wantStdin := false
	if end > 0 && args[0] == "-" {
		first, wantStdin = 1, true
	}
	if end > first && args[end-1] == "-" {
		end, wantStdin = end-1, true
	}
	if wantStdin {
		if err := l.read("standard input", stdin); err != nil {
			return nil, err
		}
	}

	for i := first; i < end; {
		at := place(fmt.Sprintf("command line, argument %d", i+1))
		directive, used, err := nextOption(args[i:end])
		if err != nil {
			return nil, at.wrap(err)
		}
		if err := l.apply(at, directive); err != nil {
			return nil, err
		}
		i += used
	}
	return l.finish()
}

// nextOption returns the directive that opens args, and how many of them it takes.
func nextOption(args []string) (directive []string, used int, err error) {
	// "--port 1234" may arrive as one argument.
	text, isOption := strings.CutPrefix(args[0], "--")
	if directive, err = split([]byte(text)); err != nil {
		return nil, 0, err
	}
	if !isOption || len(directive) == 0 {
		return nil, 0, errNotOption
	}
	for used = 1; used < len(args); used++ {
		// An option's first value may itself start with "--", except that --save needs none.
		needsValue := len(directive) == 1 && !strings.EqualFold(directive[0], "save")
		if strings.HasPrefix(args[used], "--") && !needsValue {
			break
		}
		directive = append(directive, args[used])
	}
	return directive, used, nil
}
