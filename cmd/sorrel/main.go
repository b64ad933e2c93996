// Command sorrel is a Redis-compatible server. It takes the arguments of redis-server.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/persist/disk"
	"github.com/sorrel-db/sorrel/internal/server"
	"github.com/sorrel-db/sorrel/internal/version"
)

const usage = `Usage: sorrel [redis.conf] [--name value ...]
       sorrel check [--fix] FILE-OR-FOLDER
       sorrel --help | --version

Serves the Redis protocol. Settings come from the file, or from standard input
if it is "-", and then from the options. Any directive of redis.conf is an option.
Data is kept in the current folder, or in that of --dir; --save "" keeps none.

"check" verifies snapshots and append-only files, and --fix repairs a copy.

Examples:
  sorrel
  sorrel --port 7777 --requirepass secret
  sorrel /etc/redis/redis.conf --loglevel verbose
`

// spareProcessors are for long jobs and background work. While Go has an idle
// processor, it leaves the loops theirs, and the kernel shares the cores out far
// more finely than Go's own 10 ms slices would.
const spareProcessors = 8

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "sorrel:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) > 0 {
		switch args[0] {
		case "check":
			return runCheck(args[1:])
		case "-h", "--help":
			_, err := fmt.Print(usage)
			return err
		case "-v", "--version":
			_, err := fmt.Printf("Sorrel server v=%s redis=%s %s %s/%s\n",
				version.Sorrel, version.Redis, runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		}
	}
	cfg, err := config.FromArgs(args, os.Stdin)
	if err != nil {
		return err
	}
	return serve(cfg)
}

func serve(cfg *config.Config) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, os.Interrupt)
	interrupted, stopWatching := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stopWatching()
	// Neither the end of a terminal nor of the log's reader is a reason to lose the data.
	signal.Ignore(syscall.SIGHUP, syscall.SIGPIPE)

	output, err := logOutput(cfg)
	if err != nil {
		return err
	}
	level := new(slog.LevelVar)
	log := slog.New(slog.NewTextHandler(output, &slog.HandlerOptions{Level: level}))
	listeners, err := server.Listen(cfg)
	if err != nil {
		return err
	}

	cores := runtime.GOMAXPROCS(0)
	runtime.GOMAXPROCS(max(cores, cfg.EventLoops) + spareProcessors)
	s, err := server.Start(server.Options{
		Config: cfg, Listeners: listeners, DefaultLoops: cores, Log: log, LogLevel: level, Disk: disk.System{}, Interrupt: interrupted,
	})
	if stopWatching(); errors.Is(err, context.Canceled) {
		return nil // it was stopped while it loaded
	} else if err != nil {
		return err
	}
	defer writePidFile(cfg, log)()
	go returnGarbage(s.Done())

	for {
		select {
		case <-s.Done():
			return s.Close()
		case received := <-signals:
			log.Info("Stopping", "signal", received)
			opts := s.Config().OnSigterm
			if received == os.Interrupt {
				opts = s.Config().OnSigint
			}
			signal.Stop(signals) // a second one ends the process at once
			if err := s.Shutdown(opts); err == nil || opts.Force {
				return errors.Join(err, s.Close())
			}
			log.Warn("Not stopping, since the data could not be saved")
			signal.Notify(signals, syscall.SIGTERM, os.Interrupt)
		}
	}
}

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

func logOutput(cfg *config.Config) (io.Writer, error) {
	if cfg.LogFile == "" {
		return os.Stdout, nil
	}
	file := logFile(cfg.Path(cfg.LogFile))
	if _, err := file.Write(nil); err != nil {
		return nil, fmt.Errorf("logfile: %w", err)
	}
	return file, nil
}

// A logFile is opened for each line, so that it can be rotated without a signal, as Redis's can.
type logFile string

func (path logFile) Write(line []byte) (int, error) {
	file, err := os.OpenFile(string(path), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return 0, err
	}
	n, err := file.Write(line)
	return n, errors.Join(err, file.Close())
}
