package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/sorrel-db/sorrel/internal/sentinel/demo"
)

func runDemo(args []string) error {
	if len(args) != 1 || args[0] != "sentinel" {
		return errors.New("usage: sorrel demo sentinel")
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP, os.Interrupt)
	defer stop()
	return demo.Run(ctx, self, os.Stdout)
}
