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

	"github.com/sorrel-db/sorrel/internal/cli"
	"github.com/sorrel-db/sorrel/internal/persist/check"
	"github.com/sorrel-db/sorrel/internal/version"
)

// A mainFunc is a program, given the arguments that follow its name.
type mainFunc func(args []string) error

// runNamed runs the program of Redis's that path names, or else Sorrel's own.
func runNamed(path string, args []string) error {
	// The file systems of Windows and macOS ignore letter case.
	name := strings.TrimSuffix(strings.ToLower(filepath.Base(path)), ".exe")
	if program := standInFor(name); program != nil {
		return program(args)
	}
	// A container's command is often "redis-server ...", which follows the image's own program.
	if program := standInFor(first(args)); program != nil {
		return program(args[1:])
	}
	return run(args)
}

// standInFor returns nil unless name is that of a program of Redis or Valkey.
func standInFor(name string) mainFunc {
	const settings = " [--name value ...] [-]\n\nAny directive of the file is an option, and \"-\" reads more from standard input."
	family, role, _ := strings.Cut(name, "-")
	if family != "redis" && family != "valkey" {
		return nil
	}
	switch role {
	case "server":
		return withHelp(runServer, "Redis server", name+" [redis.conf]"+settings)
	case "sentinel":
		return withHelp(runSentinel, "Redis server", name+" sentinel.conf"+settings)
	case "check-aof":
		return withHelp(runCheckAOF, name, name+" FILE.manifest | FILE.aof")
	case "check-rdb":
		return withHelp(runCheckRDB, name, name+" FILE.rdb")
	case "cli":
		return runCLI
	case "benchmark": // a link made by mistake must not start a server
		return func([]string) error { return fmt.Errorf("%s is not part of Sorrel", name) }
	}
	return nil
}

var errUsage = errors.New("wrong arguments")

// withHelp answers --version in Redis's form, since scripts read it. As in Redis, --help is a failure.
func withHelp(program mainFunc, title, usage string) mainFunc {
	return func(args []string) error {
		switch first(args) {
		case "-v", "--version":
			_, err := fmt.Printf("%s v=%s sha=00000000:0 malloc=sorrel bits=%d build=0 sorrel=%s\n",
				title, version.Redis, strconv.IntSize, version.Sorrel)
			return err
		case "-h", "--help":
		default:
			if err := program(args); !errors.Is(err, errUsage) {
				return err
			}
		}
		return errors.New("usage: " + usage)
	}
}

// runCLI does not return, since the client reports its own errors.
func runCLI(args []string) error {
	os.Exit(cli.Main(args))
	return nil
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
