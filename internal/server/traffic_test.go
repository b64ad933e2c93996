package server

import (
	"io"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/stats"
)

// sendRaw writes a stream to a new connection, and reads nothing.
func (f *fixture) sendRaw(stream string) net.Conn {
	f.t.Helper()
	conn, err := net.Dial(f.addr.Network(), f.addr.String())
	require.NoError(f.t, err)
	f.t.Cleanup(func() { _ = conn.Close() })
	require.NoError(f.t, conn.SetDeadline(time.Now().Add(4*patience)))
	_, err = io.WriteString(conn, stream)
	require.NoError(f.t, err)
	return conn
}

// expectStream writes all the requests and closes its half, and only then reads all the replies.
func (f *fixture) expectStream(requests, replies string) {
	f.t.Helper()
	conn := f.sendRaw(requests)
	require.NoError(f.t, conn.(interface{ CloseWrite() error }).CloseWrite())
	got, err := io.ReadAll(conn)
	require.NoError(f.t, err)
	require.Equal(f.t, len(replies), len(got))
	require.True(f.t, replies == string(got), "the replies differ") // too long to print
}

func noise(length int) string {
	b := make([]byte, length)
	_, _ = rand.NewChaCha8([32]byte{byte(length)}).Read(b)
	return string(b)
}

func TestHalfCloseGetsEveryReply(t *testing.T) {
	onEachTransport(t, func(t *testing.T, opts Options) {
		t.Helper()
		f := start(t, opts)
		for range 50 {
			f.expectStream("PING\r\nECHO a\r\n*2\r\n$4\r\nECHO", "+PONG\r\n"+bulk("a"))
		}
		f.await("the sessions to end", func() bool { return f.shared.Clients.Len() == 0 })
	})
}

func TestMillionCommandsBeforeAnyRead(t *testing.T) {
	onEachTransport(t, func(t *testing.T, opts Options) {
		t.Helper()
		// The replies are enough to fill the socket and pause the session.
		const pairs = 500_000
		value := noise(40)
		var replies strings.Builder
		for i := range pairs {
			replies.WriteString(":" + strconv.Itoa(i+1) + "\r\n$40\r\n" + value + "\r\n")
		}
		require.Greater(t, replies.Len(), pauseAt)
		start(t, opts).expectStream(strings.Repeat(encode("INCR", "n")+encode("ECHO", value), pairs), replies.String())
	})
}

func TestHugeRequests(t *testing.T) {
	onEachTransport(t, func(t *testing.T, opts Options) {
		t.Helper()
		var requests, replies strings.Builder
		for _, length := range []int{20 << 20, 1, 70_000, 3 << 20, 600_000, 65_536, 0, 1 << 20} {
			value := noise(length)
			requests.WriteString(encode("SET", "k", value) + "PING\r\n" + encode("GET", "k"))
			replies.WriteString("+OK\r\n+PONG\r\n" + bulk(value))
		}
		const keys = 50_000
		name := noise(2 << 20)
		requests.WriteString(encode("RENAME", "k", name) + encode("RANDOMKEY") +
			encode(append([]string{"MSET"}, numbered("key", keys, "v")...)...) + encode(append([]string{"MGET"}, numbered("key", keys)...)...))
		replies.WriteString("+OK\r\n" + bulk(name) + "+OK\r\n*" + strconv.Itoa(keys) + "\r\n" + strings.Repeat(bulk("v"), keys))
		start(t, opts).expectStream(requests.String(), replies.String())
	})
}

func TestWritesOfAClientThatHangsUpAreKept(t *testing.T) {
	onEachTransport(t, func(t *testing.T, opts Options) {
		t.Helper()
		// TCP itself drops what a closed client has yet to send once a reply resets it, so its share is smaller.
		for directive, each := range map[string]int{"": 1000, "unixsocket " + socketPath(t): 50_000} {
			const clients = 5
			f := start(t, opts, directive)
			for range clients {
				require.NoError(t, f.sendRaw(strings.Repeat(encode("INCR", "n"), each)).Close())
			}
			c := f.dial()
			c.expect("PONG", "PING")
			f.await("the sessions to end", func() bool {
				return f.shared.Stats.Sum(stats.Connections) == clients+1 && f.shared.Clients.Len() == 1
			})
			require.Equal(t, strconv.Itoa(clients*each), c.do("GET", "n").Text)
		}
	})
}
