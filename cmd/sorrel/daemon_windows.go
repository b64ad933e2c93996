package main

import (
	"errors"
	"io"

	"github.com/sorrel-db/sorrel/internal/config"
)

func startDaemon(*config.Config, []string, io.Reader) error {
	return errors.New("daemonize: not supported on Windows")
}

func waitingParent() func(error) { return nil }
