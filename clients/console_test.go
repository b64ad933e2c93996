package clients

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/peer"
)

func TestConsoleInChromium(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("needs chromium on the PATH")
	}
	primary := start(t)
	if !strings.Contains(result(t, dial(t, redis.Options{Addr: primary}).Info(t.Context(), "server")), "sorrel_version") {
		t.Skip("only Sorrel has the console")
	}
	sorrel, err := peer.Find(*program)
	require.NoError(t, err)
	interpret(t, primary, 3*patience, "node", "node/console.test.js", sorrel, chromium)
}
