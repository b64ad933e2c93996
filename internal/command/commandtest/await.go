package commandtest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const patience = 30 * time.Second

// Until polls for what follows real time. Unlike [require.Eventually] it stays in the test's goroutine, so done may fail the test.
func Until(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "gave up waiting until "+what)
	}
}

// Shows reports whether INFO has some lines.
func (c Client) Shows(lines ...string) bool {
	c.t.Helper()
	info := c.Ask("INFO").Text
	return !slices.ContainsFunc(lines, func(line string) bool { return !strings.Contains(info, "\n"+line+"\r") })
}

// AwaitInfo returns when INFO has some lines, all at once.
func (c Client) AwaitInfo(lines ...string) {
	c.t.Helper()
	Until(c.t, fmt.Sprint("INFO shows ", lines), func() bool { return c.Shows(lines...) })
}

// AwaitBlocked returns when the server has just so many blocked clients.
func (c Client) AwaitBlocked(count int) {
	c.t.Helper()
	c.AwaitInfo(fmt.Sprint("blocked_clients:", count))
}
