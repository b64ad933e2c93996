//go:build unix

package main

import (
	"io"
	"log/syslog"
	"strings"

	"github.com/sorrel-db/sorrel/internal/config"
)

// dialSyslog connects to the system's log, or else to the one at a datagram socket.
func dialSyslog(settings config.Syslog, socket string) (io.Writer, error) {
	facility, network := syslog.LOG_USER, ""
	if settings.Facility > 0 {
		facility = syslog.LOG_LOCAL0 + syslog.Priority(settings.Facility-1)*(syslog.LOG_LOCAL1-syslog.LOG_LOCAL0)
	}
	if socket != "" {
		network = "unixgram"
	}
	w, err := syslog.Dial(network, socket, facility, settings.Ident)
	return systemLog{w}, err
}

// A systemLog takes lines that start with their level, and turns that into a severity.
type systemLog struct{ to *syslog.Writer }

func (l systemLog) Write(line []byte) (int, error) {
	level, message, _ := strings.Cut(strings.TrimPrefix(string(line), "level="), " ")
	send := l.to.Info
	switch level {
	case "ERROR":
		send = l.to.Err
	case "WARN":
		send = l.to.Warning
	case "INFO":
		send = l.to.Notice
	case "DEBUG":
		send = l.to.Debug
	}
	return len(line), send(message)
}
