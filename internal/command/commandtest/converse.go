package commandtest

import (
	"fmt"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/resptest"
)

// Converse checks lines of "request => reply".
func (c Client) Converse(script string) {
	c.t.Helper()
	for line := range strings.Lines(strings.TrimSpace(script)) {
		request, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		assert.Equal(c.t, want, c.Ask(strings.Fields(request)...).String(), request)
	}
}

// Send sends a request, and leaves its reply for Next.
func (c Client) Send(request string) {
	c.t.Helper()
	c.Queue(strings.Fields(request)...)
	require.NoError(c.t, c.Flush())
}

// Next waits for a reply or a message.
func (c Client) Next() resptest.Reply {
	c.t.Helper()
	reply, err := c.Receive()
	require.NoError(c.t, err)
	return reply
}

// AwaitBlocked returns when the server has just so many blocked clients.
func (c Client) AwaitBlocked(count int) {
	c.t.Helper()
	want := fmt.Sprintf("\nblocked_clients:%d\r", count)
	for end := time.Now().Add(10 * time.Second); !strings.Contains(c.Ask("INFO", "clients").Text, want); {
		require.True(c.t, time.Now().Before(end), "%d clients should be blocked", count)
	}
}
