package main

import (
	"errors"
	"io"

	"github.com/sorrel-db/sorrel/internal/config"
)

func dialSyslog(config.Syslog, string) (io.Writer, error) {
	return nil, errors.New("this system has none")
}
