package clustercmd_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/cluster/clustertest"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
)

func TestFilesOfALoneServerLoseNothing(t *testing.T) {
	t.Parallel()
	for file, config := range map[string]string{"dump.rdb": "appendonly no\nsave 3600 1", "appendonlydir/appendonly.aof.1.incr.aof": "appendonly yes"} {
		n := clustertest.NewNode(t, config)
		alone := func(script string) {
			n.Stop()
			server := commandtest.Start(t, sorrel.Options{Dir: n.Dir, Config: config})
			commandtest.Dial(t, server.Addr()).Converse(script)
			require.NoError(t, server.Close())
		}
		alone("SET b 1 => OK")
		n.Restart()
		n.Await("DBSIZE", "1")
		require.Contains(t, n.Ask("GET b"), "CLUSTERDOWN")
		n.OK("CLUSTER ADDSLOTSRANGE 0 16383")
		n.Await("GET b", "1")

		alone("SELECT 1 => OK\nSET other 1 => OK")
		before, err := os.ReadFile(filepath.Join(n.Dir, file))
		require.NoError(t, err)
		require.Error(t, n.TryRestart())
		after, err := os.ReadFile(filepath.Join(n.Dir, file))
		require.NoError(t, err)
		require.Equal(t, before, after)
	}
}
