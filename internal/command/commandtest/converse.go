package commandtest

import (
	"strings"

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
