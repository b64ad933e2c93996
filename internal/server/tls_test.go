package server

import (
	"bufio"
	"cmp"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/peer/peertest"
	"github.com/sorrel-db/sorrel/internal/resptest"
	"github.com/sorrel-db/sorrel/internal/tlsconfig/tlstest"
	"github.com/sorrel-db/sorrel/internal/transport"
)

// A tlsFixture is a fixture with a TLS port beside its plain one.
type tlsFixture struct {
	*fixture
	admin     testConn
	dir, port string
	ca, own   *tlstest.Identity
}

func startTLS(t *testing.T, opts Options, directives ...string) *tlsFixture {
	t.Helper()
	f := &tlsFixture{fixture: start(t, opts, append(directives, "bind 127.0.0.1")...), dir: t.TempDir(), port: peertest.FreePort(t)}
	f.ca = f.identity("ca", nil)
	f.own, f.admin = f.identity("server", f.ca), f.dial()
	require.Equal(t, "OK", f.set("tls-port", f.port, "tls-cert-file", f.own.CertFile, "tls-key-file", f.own.KeyFile, "tls-ca-cert-file", f.ca.CertFile))
	return f
}

func (f *tlsFixture) set(pairs ...string) string {
	return f.admin.do(append([]string{"CONFIG", "SET"}, pairs...)...).Text
}

func (f *tlsFixture) identity(name string, issuer *tlstest.Identity) *tlstest.Identity {
	id, err := tlstest.New(f.dir, name, issuer)
	require.NoError(f.t, err)
	return id
}

// as returns the configuration of a client that shows a certificate.
func (f *tlsFixture) as(id *tlstest.Identity) *tls.Config {
	c := f.ca.Trust()
	c.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &id.Certificate, nil }
	return c
}

func (f *tlsFixture) socket() net.Conn {
	socket, err := net.Dial("tcp", "127.0.0.1:"+f.port)
	require.NoError(f.t, err)
	require.NoError(f.t, socket.SetDeadline(time.Now().Add(patience)))
	f.t.Cleanup(func() { _ = socket.Close() })
	return socket
}

// ask returns the first line of the reply to an inline command, or else the error.
func ask(conn net.Conn, request string) string {
	_, sendErr := io.WriteString(conn, request+"\r\n")
	line, err := bufio.NewReader(conn).ReadString('\n')
	if err != nil {
		return cmp.Or(sendErr, err).Error()
	}
	return strings.TrimSpace(line)
}

// A dribbler sends a few bytes at a time.
type dribbler struct{ net.Conn }

func (d dribbler) Write(b []byte) (sent int, err error) {
	for piece := range slices.Chunk(b, 3) {
		if _, err := d.Conn.Write(piece); err != nil {
			return sent, err
		}
		sent += len(piece)
	}
	return sent, nil
}

func TestTLSCarriesTraffic(t *testing.T) {
	onEachTransport(t, func(t *testing.T, opts Options) {
		t.Helper()
		f := startTLS(t, opts, "tls-auth-clients no")
		for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
			c := f.ca.Trust()
			c.MaxVersion = version
			require.Equal(t, "+PONG", ask(tls.Client(dribbler{f.socket()}, c), "PING"))

			// Everything is written before anything is read, and the end of the input loses no reply.
			conn, value := tls.Client(f.socket(), c), noise(2*mb)
			_, err := io.WriteString(conn, strings.Repeat(encode("ECHO", value)+strings.Repeat("PING\r\n", 1000), 3))
			require.NoError(t, err)
			require.NoError(t, conn.CloseWrite())
			got, err := io.ReadAll(conn)
			require.NoError(t, err)
			require.Zero(t, strings.Compare(strings.Repeat(bulk(value)+strings.Repeat("+PONG\r\n", 1000), 3), string(got)))
		}

		subscriber := tls.Client(f.socket(), f.ca.Trust())
		require.Equal(t, "*3", ask(subscriber, "SUBSCRIBE news"))
		f.admin.do("PUBLISH", "news", "hello")
		_, err := bufio.NewReader(subscriber).ReadString('o')
		require.NoError(t, err)

		require.NotContains(t, ask(f.socket(), "PING"), "PONG")
		f.set("maxclients", "1")
		require.Equal(t, "-ERR max number of clients reached", ask(tls.Client(f.socket(), f.ca.Trust()), "PING"))
	})
}

func TestTLSHandshakeHasATimeLimit(t *testing.T) {
	onEachTransport(t, func(t *testing.T, opts Options) {
		t.Helper()
		f := startTLS(t, opts, "tls-auth-clients no")
		stalled, done := f.socket(), tls.Client(f.socket(), f.ca.Trust())
		_, err := stalled.Write([]byte{22, 3, 1})
		require.NoError(t, err)
		require.Equal(t, "+PONG", ask(done, "PING"))
		f.await("the stalled client", func() bool { return f.shared.Clients.Len() == 3 })
		f.await("its end", func() bool {
			f.clock.Advance(transport.HandshakeLimit)
			return f.shared.Clients.Len() == 2
		})
		require.Equal(t, "+PONG", ask(done, "PING"))
	})
}

func TestTLSClientCertificates(t *testing.T) {
	f := startTLS(t, Options{}, "user app on +ping", "user idle off +ping")
	app, stranger := f.identity("app", f.ca), f.identity("default", nil)
	ping := func(c *tls.Config) string { return ask(tls.Client(f.socket(), c), "PING") }
	require.Equal(t, "+PONG", ping(f.as(app)))
	require.NotEqual(t, "+PONG", ping(f.ca.Trust()))
	require.NotEqual(t, "+PONG", ping(f.as(stranger)))

	f.set("tls-auth-clients", "optional")
	require.Equal(t, "+PONG", ping(f.ca.Trust()))
	require.NotEqual(t, "+PONG", ping(f.as(stranger)))

	f.set("requirepass", "secret")
	require.Contains(t, ping(f.as(app)), "NOAUTH")
	f.set("tls-auth-clients-user", "CN")
	require.Contains(t, ask(tls.Client(f.socket(), f.as(app)), "GET k"), "User app has no permissions")
	require.Contains(t, ping(f.as(f.identity("idle", f.ca))), "NOAUTH")
	require.Contains(t, ping(f.as(f.own)), "NOAUTH")
	require.Contains(t, f.admin.do("INFO", "stats").Text, "acl_access_denied_tls_cert:2")
}

func TestTLSSessionsExpire(t *testing.T) {
	f := startTLS(t, Options{}, "tls-auth-clients no")
	c := f.ca.Trust()
	c.ClientSessionCache = tls.NewLRUClientSessionCache(1)
	resumes := func() bool {
		conn := tls.Client(f.socket(), c)
		require.Equal(t, "+PONG", ask(conn, "PING"))
		return conn.ConnectionState().DidResume
	}
	require.Equal(t, []bool{false, true}, []bool{resumes(), resumes()})
	f.clock.Advance(301 * time.Second)
	require.False(t, resumes())
	f.set("tls-session-caching", "no")
	require.Equal(t, []bool{false, false}, []bool{resumes(), resumes()})
}

func TestTLSReloadsAllOrNothing(t *testing.T) {
	f := startTLS(t, Options{}, "tls-auth-clients no")
	served := func() []byte {
		conn := tls.Client(f.socket(), f.ca.Trust())
		require.NoError(t, conn.Handshake())
		return conn.ConnectionState().PeerCertificates[0].Raw
	}
	open := tls.Client(f.socket(), f.ca.Trust())
	require.Equal(t, "+PONG", ask(open, "PING"))

	renewed, other := f.identity("server", f.ca), f.identity("other", f.ca)
	require.Contains(t, f.set("timeout", "5", "tls-cert-file", other.CertFile), "private key does not match")
	_, taken, _ := net.SplitHostPort(f.addr.String())
	require.Contains(t, f.set("tls-port", taken, "tls-cert-file", other.CertFile, "tls-key-file", other.KeyFile), "Unable to listen")
	require.Equal(t, f.own.Leaf.Raw, served())
	require.Zero(t, f.shared.Config.Current().Timeout)

	require.Equal(t, "OK", f.set("tls-cert-file", renewed.CertFile))
	require.Equal(t, renewed.Leaf.Raw, served())
	require.NoError(t, os.Remove(renewed.KeyFile))
	require.Equal(t, "OK", f.set("tls-port", "0"))
	f.ports.mu.Lock()
	assert.Empty(t, f.ports.stops[tlsPort])
	f.ports.mu.Unlock()
	require.Equal(t, "+PONG", ask(open, "PING"))
}

func TestConfigSetMovesThePort(t *testing.T) {
	onEachTransport(t, func(t *testing.T, opts Options) {
		t.Helper()
		f := start(t, opts, "bind 127.0.0.1")
		admin, port := f.dial(), peertest.FreePort(t)
		require.Equal(t, "OK", admin.do("CONFIG", "SET", "port", port).Text)
		require.Contains(t, admin.do("INFO", "server").Text, fmt.Sprintf("tcp_port:%s\r\n", port))
		require.Contains(t, admin.do("CONFIG", "SET", "bind", "127.0.0.1 127.0.0.1").Text, "'bind') - Failed to bind")

		conn, err := resptest.Dial("tcp", "127.0.0.1:"+port)
		require.NoError(t, err)
		require.Equal(t, "PONG", testConn{conn, t}.do("PING").Text)
		require.NoError(t, conn.Close())
	})
}
