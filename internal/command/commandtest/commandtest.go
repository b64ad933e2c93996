// Package commandtest starts servers and clients for the tests of commands whose answers cannot be recorded.
package commandtest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/resptest"
)

// Start runs a server until the test ends.
func Start(t *testing.T, opts sorrel.Options) *sorrel.Server {
	t.Helper()
	server, err := sorrel.Start(opts)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Close()) })
	return server
}

// A Client is a connection that fails its test if it breaks.
type Client struct {
	*resptest.Conn
	t *testing.T
}

// Dial connects to a TCP address until the test ends.
func Dial(t *testing.T, addr string) Client {
	t.Helper()
	conn, err := resptest.Dial("tcp", addr)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return Client{conn, t}
}

// Ask returns the reply to a request, which may be an error reply.
func (c Client) Ask(args ...string) resptest.Reply {
	c.t.Helper()
	reply, err := c.Do(args...)
	require.NoError(c.t, err)
	return reply
}

// RequireClosed fails the test unless the server hangs up with nothing more to say.
func (c Client) RequireClosed() {
	c.t.Helper()
	_, err := c.Receive()
	require.ErrorIs(c.t, err, resptest.ErrClosed)
}
