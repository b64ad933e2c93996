package sorrel_test

import (
	"os"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
)

func TestAServerWithAFolderKeepsItsData(t *testing.T) {
	dir := t.TempDir()
	for starts := range int64(3) {
		server := commandtest.Start(t, sorrel.Options{Dir: dir})
		require.Equal(t, starts+1, newClient(t, redis.Options{Addr: server.Addr(), MaxRetries: -1}).Incr(t.Context(), "starts").Val())
		require.NoError(t, server.Close())
	}
}

func TestAServerWithoutAFolderTouchesNoDisk(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("dump.rdb", []byte("not read"), 0o600))
	_, err := sorrel.Start(sorrel.Options{Config: "appendonly yes"})
	require.ErrorContains(t, err, "no folder")

	server := commandtest.Start(t, sorrel.Options{})
	client := newClient(t, redis.Options{Addr: server.Addr()})
	for _, command := range [][]any{{"SAVE"}, {"BGSAVE"}, {"BGREWRITEAOF"}, {"CONFIG", "SET", "appendonly", "yes"}} {
		require.ErrorContains(t, client.Do(t.Context(), command...).Err(), "no folder")
	}
	require.NoError(t, server.Close())
	entries, err := os.ReadDir(".")
	require.NoError(t, err)
	require.Len(t, entries, 1)
}
