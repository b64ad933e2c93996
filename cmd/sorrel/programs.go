package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/sorrel-db/sorrel/internal/persist/check"
	"github.com/sorrel-db/sorrel/internal/version"
)

// A standIn is one of Redis's programs, which this one is when it is called by that name.
type standIn struct {
	title string // opens the answer to --version
	usage string // follows the name
	run   func(args []string) error
}

// standInFor knows the names of Redis's programs and of Valkey's.
func standInFor(name string) (standIn, bool) {
	const settings = " [--name value ...] [-]\n\nAny directive of the file is an option, and \"-\" reads more from standard input."
	family, role, _ := strings.Cut(name, "-")
	program, found := map[string]standIn{
		"server":    {"Redis server", "[redis.conf]" + settings, runServer},
		"sentinel":  {"Redis server", "sentinel.conf" + settings, runSentinel},
		"check-aof": {name, "FILE.manifest | FILE.aof", runCheckAOF},
		"check-rdb": {name, "FILE.rdb", runCheckRDB},
	}[role]
	return program, found && (family == "redis" || family == "valkey")
}

// programName ignores letter case, as the file systems of Windows and macOS do.
func programName(path string) string {
	return strings.TrimSuffix(strings.ToLower(filepath.Base(path)), ".exe")
}

// runNamed runs the program that path names. One that is unknown is Sorrel itself.
func runNamed(path string, args []string) error {
	name := programName(path)
	if name == "redis-benchmark" || name == "valkey-benchmark" { // a link made by mistake must not start a server
		return fmt.Errorf("%s is not part of Sorrel", name)
	}
	if program, found := standInFor(name); found {
		return program.start(name, args)
	}
	// A container's command is often "redis-server ...", after the image's own program.
	if program, found := standInFor(first(args)); found {
		return program.start(args[0], args[1:])
	}
	return run(args)
}

var errUsage = errors.New("wrong arguments")

// start answers --version and --help where and how Redis does, since scripts read them.
func (p standIn) start(name string, args []string) (err error) {
	switch first(args) {
	case "-v", "--version":
		_, err = fmt.Printf("%s v=%s sha=00000000:0 malloc=sorrel bits=%d build=0 sorrel=%s\n",
			p.title, version.Redis, strconv.IntSize, version.Sorrel)
		return err
	case "-h", "--help":
	default:
		if err = p.run(args); !errors.Is(err, errUsage) {
			return err
		}
	}
	return fmt.Errorf("usage: %s %s", name, p.usage)
}

func first(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

func runSentinel(args []string) error {
	if !slices.Contains(args, "--sentinel") {
		args = append([]string{"--sentinel"}, args...)
	}
	return runServer(args)
}

// runCheckAOF refuses to repair, since its caller would go on to start a server on the file that is still damaged.
func runCheckAOF(args []string) error {
	switch option := first(args); {
	case option == "--fix":
		return errors.New(`--fix is not supported, since Sorrel repairs no file in place; "sorrel check --fix" writes a repaired copy`)
	case option == "--truncate-to-timestamp":
		return fmt.Errorf("%s is not supported", option)
	case len(args) != 1 || strings.HasPrefix(option, "-"):
		return errUsage
	}
	return runCheck(args)
}

func runCheckRDB(args []string) error {
	if len(args) != 1 {
		return errUsage
	}
	return check.Checker{Out: os.Stdout}.CheckSnapshot(context.Background(), args[0])
}
