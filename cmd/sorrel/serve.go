package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/coreos/go-systemd/v22/daemon"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/cluster"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/console"
	"github.com/sorrel-db/sorrel/internal/httpport"
	"github.com/sorrel-db/sorrel/internal/persist/disk"
	"github.com/sorrel-db/sorrel/internal/sentinel"
	"github.com/sorrel-db/sorrel/internal/server"
)

// spareProcessors are for long jobs and background work. While Go has an idle
// processor, it leaves the loops theirs, and the kernel shares the cores out far
// more finely than Go's own 10 ms slices would.
const spareProcessors = 8

// serve runs a server to its end, and calls ready once that answers clients.
func serve(cfg *config.Config, ready func()) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, os.Interrupt)
	// Neither the end of a terminal nor of the log's reader is a reason to lose the data.
	signal.Ignore(syscall.SIGHUP, syscall.SIGPIPE)

	level := new(slog.LevelVar)
	log, err := openLog(cfg, level)
	if err != nil {
		return err
	}
	var port *httpport.Port
	if cfg.HTTPPort != 0 {
		if port, err = httpport.Open(netip.AddrPortFrom(cfg.HTTPBind, uint16(cfg.HTTPPort)), log); err != nil {
			return fmt.Errorf("http-port: %w", err)
		}
		defer func() { _ = port.Close() }() // the process is about to end
		log.Info("Serving HTTP", "address", port.Addr())
	}
	if cfg.Supervised == config.Systemd && !cfg.UnderSystemd() {
		log.Warn("Cannot tell systemd of the start, since NOTIFY_SOCKET is not set; its unit needs Type=notify")
	}

	tellSystemd(cfg, log, "STATUS=Loading the data")
	s, err := start(cfg, log, level)
	if errors.Is(err, context.Canceled) {
		return nil // it was stopped while it loaded
	} else if err != nil {
		if cfg.LogFile != "" {
			log.Error("Cannot start", "error", err)
		}
		return err
	}
	if port != nil {
		if cfg.HTTPConsole {
			port.SetConsole(console.New(s, clock.System{}))
		}
		port.Attach(s)
	}
	defer writePidFile(cfg, log)()
	go returnGarbage(s.Done())
	tellSystemd(cfg, log, daemon.SdNotifyReady+"\nSTATUS=Ready to accept connections")
	ready()

	err = awaitStop(s, signals, log)
	tellSystemd(cfg, log, daemon.SdNotifyStopping)
	return errors.Join(err, s.Close())
}

func start(cfg *config.Config, log *slog.Logger, level *slog.LevelVar) (*server.Server, error) {
	interrupted, stopWatching := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stopWatching()
	listeners, err := server.Listen(cfg)
	if err != nil {
		return nil, err
	}
	cores := runtime.GOMAXPROCS(0)
	runtime.GOMAXPROCS(max(cores, cfg.EventLoops) + spareProcessors)
	startServer := server.Start
	switch {
	case cfg.Sentinel.Enabled:
		startServer = sentinel.Start
	case cfg.Cluster.Enabled:
		bus, err := server.ListenBus(cfg)
		if err != nil {
			return nil, err // the process is about to end, and its listeners with it
		}
		startServer = func(opts server.Options) (*server.Server, error) { return cluster.Start(opts, bus) }
	}
	return startServer(server.Options{
		Config: cfg, Listeners: listeners, DefaultLoops: cores, Log: log, LogLevel: level, Disk: disk.System{}, Interrupt: interrupted,
	})
}

// awaitStop returns once SHUTDOWN or a signal has begun to stop the server.
func awaitStop(s *server.Server, signals chan os.Signal, log *slog.Logger) error {
	for {
		select {
		case <-s.Done():
			return nil
		case received := <-signals:
			log.Info("Stopping", "signal", received)
			opts := s.Config().OnSigterm
			if received == os.Interrupt {
				opts = s.Config().OnSigint
			}
			signal.Stop(signals) // a second one ends the process at once
			if err := s.Shutdown(opts); err == nil || opts.Force {
				return err
			}
			log.Warn("Not stopping, since the data could not be saved")
			signal.Notify(signals, syscall.SIGTERM, os.Interrupt)
		}
	}
}

func tellSystemd(cfg *config.Config, log *slog.Logger, state string) {
	if !cfg.UnderSystemd() {
		return
	}
	if _, err := daemon.SdNotify(false, state); err != nil {
		log.Warn("Cannot notify systemd", "error", err)
	}
}
