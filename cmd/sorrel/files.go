package main

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"runtime/debug"

	"github.com/sorrel-db/sorrel/internal/config"
)

// writePidFile returns what removes the file again. As in Redis, a failure is only logged.
func writePidFile(cfg *config.Config, log *slog.Logger) (remove func()) {
	if cfg.PidFile == "" {
		return func() {}
	}
	path := cfg.Path(cfg.PidFile)
	if err := os.WriteFile(path, fmt.Appendln(nil, os.Getpid()), 0o644); err != nil {
		log.Warn("Cannot write the pidfile", "error", err)
		return func() {}
	}
	return func() {
		if err := os.Remove(path); err != nil {
			log.Warn("Cannot remove the pidfile", "error", err)
		}
	}
}

func openLog(cfg *config.Config, level *slog.LevelVar) (*slog.Logger, error) {
	var output io.Writer = os.Stdout
	if cfg.LogFile != "" {
		path := logFile(cfg.Path(cfg.LogFile))
		file, err := path.open()
		if err == nil { // a daemon has no standard error for the report of a crash
			err = errors.Join(debug.SetCrashOutput(file, debug.CrashOptions{}), file.Close())
		}
		if output = path; err != nil {
			return nil, fmt.Errorf("logfile: %w", err)
		}
	}
	level.Set(cfg.LogLevel.Level())
	log := slog.New(slog.NewTextHandler(output, &slog.HandlerOptions{Level: level}))
	if !cfg.Syslog.Enabled {
		return log, nil
	}
	system, err := syslogHandler(cfg.Syslog, "", level)
	if err != nil { // as in Redis, a container without one still starts
		log.Warn("Cannot reach syslog, and will not log there", "error", err)
		return log, nil
	}
	return slog.New(slog.NewMultiHandler(log.Handler(), system)), nil
}

// syslogHandler leaves out the time, which syslog adds.
func syslogHandler(settings config.Syslog, socket string, level slog.Leveler) (slog.Handler, error) {
	output, err := dialSyslog(settings, socket)
	if err != nil {
		return nil, err
	}
	return slog.NewTextHandler(output, &slog.HandlerOptions{Level: level, ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.TimeKey {
			return slog.Attr{}
		}
		return a
	}}), nil
}

// A logFile is opened for each line, so that it can be rotated without a signal, as Redis's can.
type logFile string

func (path logFile) open() (*os.File, error) {
	return os.OpenFile(string(path), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
}

func (path logFile) Write(line []byte) (int, error) {
	file, err := path.open()
	if err != nil {
		return 0, err
	}
	n, err := file.Write(line)
	return n, errors.Join(err, file.Close())
}
