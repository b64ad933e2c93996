package aclcmd_test

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
)

func TestAnOverriddenPasswordIsWarnedOf(t *testing.T) {
	for users, warns := range map[string]bool{"user default on nopass ~* +@all": true, "user other on nopass": false} {
		var log strings.Builder
		server := commandtest.Start(t, sorrel.Options{Config: "requirepass secret\n" + users, Logger: slog.New(slog.NewTextHandler(&log, nil))})
		require.NoError(t, server.Close())
		require.Equal(t, warns, strings.Contains(log.String(), "in spite of requirepass"), users)
	}
}
