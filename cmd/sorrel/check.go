package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/sorrel-db/sorrel/internal/command/all"
	"github.com/sorrel-db/sorrel/internal/persist/check"
)

func runCheck(args []string) error {
	paths := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "--fix" })
	if len(paths) != 1 || strings.HasPrefix(paths[0], "-") {
		return errors.New("usage: sorrel check [--fix] FILE-OR-FOLDER")
	}
	checker := check.Checker{Commands: all.Commands(), Out: os.Stdout, Fix: len(paths) < len(args)}
	return checker.Check(context.Background(), paths[0])
}
