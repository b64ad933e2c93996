package server

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWarnsOfMaxMemoryBeyondTheContainer(t *testing.T) {
	for available, warns := range map[int64]bool{0: false, 99: true, 100: true, 101: false} {
		var log strings.Builder
		warnOfMemory(slog.New(slog.NewTextHandler(&log, nil)), 100, available)
		require.Equal(t, warns, strings.Contains(log.String(), "maxmemory=100"), available)
	}
}
