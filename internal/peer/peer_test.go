package peer_test

import (
	"fmt"
	"net"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/peer"
	"github.com/sorrel-db/sorrel/internal/peer/peertest"
)

func TestStartAndStop(t *testing.T) {
	for _, program := range []string{peer.Redis, peer.Valkey} {
		t.Run(program, func(t *testing.T) {
			p := peertest.Start(t, program, "--requirepass", "secret")
			client := redis.NewClient(&redis.Options{Addr: p.Addr, Password: "secret"})
			info, err := client.Info(t.Context(), "server").Result()
			require.NoError(t, err)
			require.Contains(t, info, fmt.Sprintf("process_id:%d\r\n", p.PID))
			require.NoError(t, client.Close())

			require.NoError(t, p.Stop())
			require.NoDirExists(t, p.Dir)
			_, err = net.Dial("tcp", p.Addr)
			require.Error(t, err)
		})
	}
}

func TestFailedStartShowsTheServersLog(t *testing.T) {
	peertest.Require(t)
	_, err := peer.Start(peer.Redis, "--maxclients", "many")
	require.ErrorContains(t, err, "maxclients")
}

func TestMissingFolderSaysHowToInstall(t *testing.T) {
	t.Setenv(peer.FolderEnv, "")
	_, err := peer.Start(peer.Redis)
	require.ErrorContains(t, err, "scripts/peers")
}
