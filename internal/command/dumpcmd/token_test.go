package dumpcmd_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
	"github.com/sorrel-db/sorrel/internal/peer"
	"github.com/sorrel-db/sorrel/internal/peer/peertest"
)

func TestMigrateCarriesTokens(t *testing.T) {
	source := commandtest.Dial(t, commandtest.Start(t, sorrel.Options{}).Addr())
	addr := commandtest.Start(t, sorrel.Options{}).Addr()
	token := source.Ask("LOCK.ACQUIRE", "k", "me", "100000")
	require.Equal(t, "OK", migrator(source, addr)("k 0 5000"))
	require.Equal(t, token, commandtest.Dial(t, addr).Ask("LOCK.ACQUIRE", "k", "me", "100000"))
}

func TestMigrateGivesRedisALockWithoutItsToken(t *testing.T) {
	addr := peertest.Start(t, peer.Redis).Addr
	source := commandtest.Dial(t, commandtest.Start(t, sorrel.Options{}).Addr())
	source.Ask("LOCK.ACQUIRE", "k", "me", "100000")
	require.Equal(t, "OK", migrator(source, addr)("k 0 5000"))
	source.Converse("DBSIZE => 0")
	commandtest.Dial(t, addr).Converse(`GET k => "me"`)
}
