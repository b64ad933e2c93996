package main

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/sorrel-db/sorrel/internal/demo"
)

func runDemo(args []string) error {
	run := map[string]func(context.Context, string, io.Writer) error{"sentinel": demo.Sentinel, "cluster": demo.Cluster}[first(args)]
	if len(args) != 1 || run == nil {
		return errors.New("usage: sorrel demo sentinel|cluster")
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP, os.Interrupt)
	defer stop()
	return run(ctx, self, os.Stdout)
}
