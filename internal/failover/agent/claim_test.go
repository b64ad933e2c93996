package agent

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/persist/disk"
)

// The file is from the first release, and every later one must read all of it.
func TestAnOldClaimOpens(t *testing.T) {
	const path = "testdata/failover-7002.json"
	c, err := claimFile{disk.System{}, path}.read()
	require.NoError(t, err)
	stored, err := os.ReadFile(path)
	require.NoError(t, err)
	again, err := json.Marshal(c)
	require.NoError(t, err)
	require.JSONEq(t, string(stored), string(again))
}
