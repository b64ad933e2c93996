//go:build unix

package main

import (
	"log/slog"
	"net"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/config"
)

func TestSyslogGetsEachLineWithItsSeverity(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "log")
	cfg, err := config.FromArgs([]string{"--syslog-enabled", "yes", "--syslog-ident", "cache", "--syslog-facility", "local3"}, nil)
	require.NoError(t, err)
	_, err = syslogHandler(cfg.Syslog, socket, slog.LevelInfo)
	require.Error(t, err, "nobody listens yet")

	daemon, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: socket})
	require.NoError(t, err)
	defer func() { require.NoError(t, daemon.Close()) }()
	require.NoError(t, daemon.SetDeadline(time.Now().Add(patience)))
	handler, err := syslogHandler(cfg.Syslog, socket, slog.LevelInfo)
	require.NoError(t, err)

	log := slog.New(handler)
	log.Debug("Unheard")
	log.Warn("Careful", "text", "two\nlines")
	log.Info("Ready")
	for _, want := range []string{`^<156>.* cache\[\d+\]: msg=Careful text="two\\nlines"\n$`, `^<157>.*: msg=Ready\n$`} {
		message := make([]byte, 1000)
		n, err := daemon.Read(message)
		require.NoError(t, err)
		require.Regexp(t, want, string(message[:n]))
	}
}
