package clustertest

import (
	"fmt"
	"log/slog"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/cluster"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/persist/disk"
	"github.com/sorrel-db/sorrel/internal/resptest"
	"github.com/sorrel-db/sorrel/internal/server"
)

const anyPort = "127.0.0.1:0"

// A Node is a server that can be started again in its folder.
type Node struct {
	*server.Server
	Addr, BusAddr string
	Dir           string
	Directives    []string // for its next start

	tb testing.TB
}

// NewNode starts a node. It logs to the test, which shows that if it fails.
func NewNode(tb testing.TB, directives ...string) *Node {
	tb.Helper()
	n := &Node{Addr: anyPort, BusAddr: anyPort, Dir: tb.TempDir(), Directives: directives, tb: tb}
	n.Restart()
	tb.Cleanup(n.Stop)
	return n
}

// Restart starts a node that has been stopped, at its addresses.
func (n *Node) Restart() {
	n.tb.Helper()
	require.NoError(n.tb, n.TryRestart())
}

// Move is Restart on new ports.
func (n *Node) Move() {
	n.tb.Helper()
	n.Addr, n.BusAddr = anyPort, anyPort
	n.Restart()
}

// TryRestart is Restart for a node that may refuse to start.
func (n *Node) TryRestart() error {
	clients, port := listen(n.tb, n.Addr)
	bus, busPort := listen(n.tb, n.BusAddr)
	n.Addr, n.BusAddr = clients.Addr().String(), bus.Addr().String()
	cfg, text := config.Default(), fmt.Sprintf(
		"cluster-enabled yes\nbind 127.0.0.1\nport %s\ncluster-port %s\ndir %q\ncluster-node-timeout %d\nsave \"\"\nrepl-diskless-sync-delay 0\n%s",
		port, busPort, n.Dir, Timeout.Milliseconds(), strings.Join(n.Directives, "\n"))
	require.NoError(n.tb, cfg.Read("the test's directives", strings.NewReader(text)))
	listeners, err := server.ListenOthers(cfg, []net.Listener{clients})
	require.NoError(n.tb, err)
	log := slog.New(slog.NewTextHandler(n.tb.Output(), nil)).With("port", port)
	started, err := cluster.Start(server.Options{Config: cfg, Listeners: listeners, Disk: disk.System{}, Log: log}, []net.Listener{bus})
	if err == nil {
		n.Server = started
	}
	return err
}

// Stop ends the node without a word to the others. It may be called again.
func (n *Node) Stop() {
	select {
	case <-n.Done():
	default:
		assert.NoError(n.tb, n.Shutdown(config.Shutdown{Now: true, Force: true}))
	}
	assert.NoError(n.tb, n.Close())
}

// Dial returns a connection that has given the node's requirepass, and is closed when the test ends.
func (n *Node) Dial() *resptest.Conn {
	n.tb.Helper()
	conn, err := n.dial()
	require.NoError(n.tb, err)
	n.tb.Cleanup(func() { _ = conn.Close() }) // the node may have hung up
	return conn
}

func (n *Node) dial() (*resptest.Conn, error) {
	conn, err := resptest.Dial("tcp", n.Addr)
	if password := n.Config().RequirePass; err == nil && password != "" {
		_, _ = conn.Do("AUTH", password) // a failure shows in the next reply
	}
	return conn, err
}

// Ask sends the words of a request on a new connection. It returns the text of
// a string or an error, any other reply as resptest writes it, or why there was none.
func (n *Node) Ask(request string) string {
	conn, err := n.dial()
	if err != nil {
		return err.Error()
	}
	defer func() { _ = conn.Close() }() // likewise
	switch reply, err := conn.Do(strings.Fields(request)...); {
	case err != nil:
		return err.Error()
	case reply.Kind == resptest.Bulk, reply.Kind == resptest.Simple, reply.Kind == resptest.Error:
		return reply.Text
	default:
		return reply.String()
	}
}

// OK requires that answer.
func (n *Node) OK(request string) {
	n.tb.Helper()
	require.Equal(n.tb, "OK", n.Ask(request), request)
}

// Await asks until the answer contains a text.
func (n *Node) Await(request, want string) {
	n.tb.Helper()
	require.EventuallyWithT(n.tb, func(t *assert.CollectT) { assert.Contains(t, n.Ask(request), want) }, patience, poll, "%s at %s", request, n.Addr)
}

// Name returns what CLUSTER MYID does.
func (n *Node) Name() string { return n.Ask("CLUSTER MYID") }

// MeetRequest returns the CLUSTER MEET by which another node meets this one.
func (n *Node) MeetRequest() string {
	host, port, _ := net.SplitHostPort(n.Addr)
	_, busPort, _ := net.SplitHostPort(n.BusAddr)
	return fmt.Sprintf("CLUSTER MEET %s %s %s", host, port, busPort)
}

// Meet has the node meet another.
func (n *Node) Meet(other *Node) {
	n.tb.Helper()
	n.OK(other.MeetRequest())
}
