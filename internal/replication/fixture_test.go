package replication_test

import (
	"io"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
	"github.com/sorrel-db/sorrel/internal/rdb/rdbtest"
)

// A node is a server that the test has started, and a connection to it.
type node struct {
	commandtest.Client
	t      *testing.T
	addr   string
	server *sorrel.Server // nil for a peer
}

func start(t *testing.T, directives ...string) *node {
	t.Helper()
	return startWith(t, sorrel.Options{}, directives...)
}

func startWith(t *testing.T, opts sorrel.Options, directives ...string) *node {
	t.Helper()
	opts.Config = "repl-diskless-sync-delay 0\nshutdown-timeout 0\n" + strings.Join(directives, "\n")
	server := commandtest.Start(t, opts)
	return &node{commandtest.Dial(t, server.Addr()), t, server.Addr(), server}
}

// pair returns a primary and its replica.
func pair(t *testing.T) (primary, replica *node) {
	t.Helper()
	primary, replica = start(t), start(t)
	replica.follow(primary.addr)
	return primary, replica
}

// another returns a second connection.
func (n *node) another() *node { return &node{commandtest.Dial(n.t, n.addr), n.t, n.addr, n.server} }

func (n *node) do(line string) string {
	n.t.Helper()
	return n.Ask(strings.Fields(line)...).String()
}

// expect runs lines of the form "command => reply". Without an arrow, any reply but an error will do.
func (n *node) expect(lines ...string) {
	n.t.Helper()
	for _, line := range lines {
		if request, want, given := strings.Cut(line, " => "); given {
			require.Equal(n.t, want, n.do(request), request)
		} else {
			require.NotContains(n.t, n.do(request), "(error)", request)
		}
	}
}

// send starts a command whose reply is for later.
func (n *node) send(line string) {
	n.t.Helper()
	n.Queue(strings.Fields(line)...)
	require.NoError(n.t, n.Flush())
}

func (n *node) gets(want string) {
	n.t.Helper()
	reply, err := n.Receive()
	require.NoError(n.t, err)
	require.Equal(n.t, want, reply.String())
}

func (n *node) info(field string) string {
	n.t.Helper()
	_, rest, _ := strings.Cut(n.Ask("INFO").Text, "\n"+field+":")
	value, _, _ := strings.Cut(rest, "\r")
	return value
}

func (n *node) await(field, want string) {
	n.t.Helper()
	commandtest.Until(n.t, field+" is "+want, func() bool { return n.info(field) == want })
}

func words(addr string) string { return strings.Replace(addr, ":", " ", 1) }

func (n *node) follow(addr string) {
	n.t.Helper()
	n.expect("REPLICAOF " + words(addr) + " => OK")
	n.await("master_link_status", "up")
}

// catchUp waits until the node has all that another has.
func (n *node) catchUp(primary *node) {
	n.t.Helper()
	commandtest.Until(n.t, "the replica has caught up", func() bool {
		require.NotEqual(n.t, "1", n.info("master_link_stopped"), n.info("master_link_error"))
		return n.info("master_replid") == primary.info("master_replid") && n.info("master_repl_offset") == primary.info("master_repl_offset")
	})
}

func (n *node) requireSame(primary *node) {
	n.t.Helper()
	n.catchUp(primary)
	rdbtest.RequireSame(n.t, rdbtest.Contents(n.t, primary.Conn), rdbtest.Contents(n.t, n.Conn))
}

func (n *node) requireSyncs(full, partial string) {
	n.t.Helper()
	require.Equal(n.t, []string{full, partial}, []string{n.info("sync_full"), n.info("sync_partial_ok")}, "full and partial syncs")
}

func listen(t *testing.T, serve func(net.Conn)) (addr string) {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = l.Close() })
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			go func() {
				serve(conn)
				_ = conn.Close()
			}()
		}
	}()
	return l.Addr().String()
}

// A valve is a proxy that can hold back what a primary sends.
type valve struct {
	addr string
	shut sync.RWMutex
}

func newValve(t *testing.T, to string) *valve {
	t.Helper()
	v := new(valve)
	v.addr = listen(t, func(replica net.Conn) {
		primary, err := net.Dial("tcp", to)
		if err != nil {
			return
		}
		go func() {
			_, _ = io.Copy(primary, replica)
			_ = primary.Close()
		}()
		_, _ = io.Copy(valveWriter{v, replica}, primary)
	})
	return v
}

type valveWriter struct {
	*valve
	to io.Writer
}

func (w valveWriter) Write(b []byte) (int, error) {
	w.shut.RLock()
	defer w.shut.RUnlock()
	return w.to.Write(b)
}

// throughValve makes a replica of a primary.
func throughValve(primary, replica *node) *valve {
	primary.t.Helper()
	v := newValve(primary.t, primary.addr)
	replica.follow(v.addr)
	primary.expect("WAIT 1 0 => 1")
	return v
}
