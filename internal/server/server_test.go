package server

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/resptest"
	"github.com/sorrel-db/sorrel/internal/transport"
)

const patience = 30 * time.Second

// A fixture is a server with several event loops and a manual clock.
type fixture struct {
	*Server
	t     testing.TB
	addr  net.Addr
	clock *clock.Manual
}

// onEachTransport runs a test with the options that choose each transport.
func onEachTransport(t *testing.T, test func(*testing.T, Options)) {
	t.Helper()
	t.Parallel()
	t.Run("native", func(t *testing.T) { test(t, Options{}) })
	t.Run("portable", func(t *testing.T) { test(t, Options{Transport: transport.NewPortable}) })
}

func configured(tb testing.TB, directives ...string) *config.Config {
	tb.Helper()
	cfg := config.Default()
	require.NoError(tb, cfg.Read("test", strings.NewReader(strings.Join(directives, "\n"))))
	return cfg
}

// start listens on the Unix socket if the directives name one, or else on a loopback port.
func start(tb testing.TB, opts Options, directives ...string) *fixture {
	tb.Helper()
	opts.Config, opts.DefaultLoops = configured(tb, directives...), 3
	var err error
	opts.Listeners, err = ListenUnix(opts.Config, nil)
	require.NoError(tb, err)
	if len(opts.Listeners) == 0 {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(tb, err)
		opts.Listeners = []net.Listener{l}
	}
	f := &fixture{t: tb, addr: opts.Listeners[0].Addr(), clock: clock.NewManual(time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC))}
	opts.Clock, opts.Log = f.clock, slog.New(slog.NewTextHandler(failOnWrite{tb}, &slog.HandlerOptions{Level: slog.LevelError}))
	f.Server, err = Start(opts)
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, f.Close()) })
	return f
}

// failOnWrite exposes the panics that a server survives.
type failOnWrite struct{ t testing.TB }

func (w failOnWrite) Write(line []byte) (int, error) {
	w.t.Errorf("%s", line)
	return len(line), nil
}

func (f *fixture) await(what string, condition func() bool) {
	f.t.Helper()
	require.Eventually(f.t, condition, patience, time.Millisecond, "waiting for %s", what)
}

// A testConn fails the test if its connection does. It is for the test's own goroutine.
type testConn struct {
	*resptest.Conn
	t testing.TB
}

func (f *fixture) dial() testConn {
	f.t.Helper()
	conn, err := resptest.Dial(f.addr.Network(), f.addr.String())
	require.NoError(f.t, err)
	conn.SetTimeout(patience)
	f.t.Cleanup(func() { _ = conn.Close() })
	return testConn{conn, f.t}
}

func (c testConn) send(args ...string) {
	c.t.Helper()
	c.Queue(args...)
	require.NoError(c.t, c.Flush())
}

func (c testConn) receive() resptest.Reply {
	reply, err := c.Receive()
	if err != nil {
		c.t.Helper()
		c.t.Fatal(err)
	}
	return reply
}

func (c testConn) do(args ...string) resptest.Reply {
	c.t.Helper()
	c.send(args...)
	return c.receive()
}

// expect sends a command, and checks how its reply is rendered.
func (c testConn) expect(want string, args ...string) {
	c.t.Helper()
	require.Equal(c.t, want, c.do(args...).String())
}

// expectClosed skips any replies that are on their way.
func (c testConn) expectClosed() {
	c.t.Helper()
	var err error
	for err == nil {
		_, err = c.Receive()
	}
	var netErr net.Error
	require.False(c.t, errors.As(err, &netErr) && netErr.Timeout(), "the connection is still open")
}

// identify returns what the server knows of a connection.
func (f *fixture) identify(c testConn) *client.Client {
	f.t.Helper()
	id, err := strconv.ParseInt(c.do("CLIENT", "ID").Text, 10, 64)
	require.NoError(f.t, err)
	return f.shared.Clients.Find(id)
}

// numbered returns n names, each followed by the given words.
func numbered(prefix string, n int, after ...string) []string {
	var words []string
	for i := range n {
		words = append(append(words, fmt.Sprint(prefix, i)), after...)
	}
	return words
}

func TestCloseDuringALongJob(t *testing.T) {
	onEachTransport(t, func(t *testing.T, opts Options) {
		t.Helper()
		f := start(t, opts)
		busy, waiter, idle := f.dial(), f.dial(), f.dial()
		busy.expect("OK", "MSET", "a", strings.Repeat("ab", 4000), "b", strings.Repeat("bca", 3000))
		busyClient, waitingClient := f.identify(busy), f.identify(waiter)
		for range 1000 {
			busy.Queue("LCS", "a", "b", "LEN")
			waiter.Queue("LCS", "b", "a", "LEN")
		}
		require.NoError(t, errors.Join(busy.Flush(), waiter.Flush()))
		f.await("the job", func() bool { return busyClient.Activity().Busy })
		f.await("its rival", func() bool { return waitingClient.Activity().Busy })
		idle.expect("PONG", "PING")

		require.NoError(t, f.Close())
		for _, c := range []testConn{busy, waiter, idle} {
			c.expectClosed()
		}
		require.Zero(t, f.shared.Clients.Len())
	})
}

func TestStartClosesItsListenersIfItFails(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	broken := errors.New("no transport")
	_, err = Start(Options{
		Config: config.Default(), Listeners: []net.Listener{l},
		Transport: func(transport.Options) (transport.Transport, error) { return nil, broken },
	})
	require.ErrorIs(t, err, broken)
	require.ErrorIs(t, l.Close(), net.ErrClosed)
}
