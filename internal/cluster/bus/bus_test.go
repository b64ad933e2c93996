package bus

import (
	"bytes"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/pubsub"
)

const patience = 20 * time.Second

// An end is a bus, and a host that writes down all that happens to it, its log included.
type end struct {
	*Bus
	Peer
	t        *testing.T
	settings Settings
	events   chan string
}

func newEnd(t *testing.T, self Identity, password string) *end {
	t.Helper()
	l := listen(t)
	e := &end{Peer: Peer{Name: self.Name, Addr: l.Addr().String()}, t: t, events: make(chan string, 1024)}
	e.settings = Settings{Login: Login{Password: password}, Patience: patience, MessageLimit: 1 << 20}
	e.Bus = New(e, self, slog.New(slog.NewTextHandler(e, nil)))
	e.Serve(l)
	t.Cleanup(e.Close)
	return e
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = l.Close() })
	return l
}

func (e *end) Write(line []byte) (int, error) {
	e.events <- string(line)
	return len(line), nil
}

func (e *end) Settings() *Settings { return &e.settings }
func (e *end) Linked(Caller)       {}

func (e *end) Admit(login Login, _ netip.AddrPort) error {
	if login.Password != "right" {
		return errors.New("wrong password " + login.Password)
	}
	return nil
}

func (e *end) Control(from Caller, body []byte) {
	e.events <- map[bool]string{true: "guest ", false: "member "}[from.Guest] + from.Name + " at " + from.IP.String() + ": " + string(body)
}

func (e *end) Message(_ Caller, _ pubsub.Kind, channel, payload []byte) {
	e.events <- string(channel) + "=" + string(payload)
}

func (e *end) Stream(_ Caller, service string, conn net.Conn) {
	_, _ = io.Copy(conn, io.MultiReader(strings.NewReader(service), io.LimitReader(conn, 1)))
}

func (e *end) expect(want string) {
	e.t.Helper()
	select {
	case event := <-e.events:
		require.Contains(e.t, event, want)
	case <-time.After(patience):
		require.Fail(e.t, "nothing happened", want)
	}
}

func TestMembers(t *testing.T) {
	a, b := newEnd(t, Identity{"a", "g", "s"}, ""), newEnd(t, Identity{"b", "g", "s"}, "")
	a.Send(Peer{Name: "b", Addr: a.Addr, Fallback: b.Addr}, []byte("hello"))
	b.expect("member a at 127.0.0.1: hello")
	require.Len(t, b.Links(), 1)

	long := strings.Repeat("x", 2<<20)
	a.Publish(b.Peer, []Message{NewMessage(pubsub.Channel, []byte("c"), []byte(long)), NewMessage(pubsub.Channel, nil, nil)})
	b.expect("c=" + long)
	require.Equal(t, int64(2), a.Counts.MessagesDropped.Load()+a.Counts.MessagesSent.Load(), "the second is over the limit, unless the first had left")

	stream, err := a.OpenStream(t.Context(), b.Peer, "echo")
	require.NoError(t, err)
	defer hangUp(stream)
	_, err = stream.Write([]byte("!"))
	require.NoError(t, err)
	echo, err := io.ReadAll(stream)
	require.NoError(t, err)
	require.Equal(t, "echo!", string(echo))
}

func TestGuestsAreAnsweredOnTheirOwnLink(t *testing.T) {
	a, b := newEnd(t, Identity{"a", "g", "s"}, "right"), newEnd(t, Identity{"b", "h", "t"}, "")
	a.Visit(Peer{Addr: b.Addr}, []byte("hello"))
	b.expect("guest a at 127.0.0.1: hello")
	b.Visit(a.Peer, []byte("welcome"))
	a.expect("guest b at 127.0.0.1: welcome")

	a.SetIdentity(Identity{"a", "h", "t"})
	a.Send(b.Peer, []byte("joined"))
	b.expect("member a at 127.0.0.1: joined")
}

func TestStrangersAreRefused(t *testing.T) {
	a, b := newEnd(t, Identity{"a", "g", "s"}, "mine"), newEnd(t, Identity{"b", "h", "t"}, "")
	a.Visit(b.Peer, nil)
	a.expect("wrong password mine")
	b.expect("wrong password mine")

	for self, want := range map[Identity]error{{"c", "g", "s"}: errStranger, {"c", "h", "guess"}: errNoSecret} {
		_, err := newEnd(t, self, "right").OpenStream(t.Context(), b.Peer, "echo")
		require.ErrorContains(t, err, want.Error())
	}
	_, err := a.OpenStream(t.Context(), Peer{Name: "gone", Addr: b.Addr}, "echo")
	require.ErrorIs(t, err, errOtherNode)
}

func TestOtherProtocolsAreNamed(t *testing.T) {
	for opening, want := range map[string]string{redisMagic: "Redis or Valkey", "\x16\x03\x01\x00": "TLS", "PING": "not the bus", magic + "\x01\xff\xff\xff\xff": "over the limit"} {
		e := newEnd(t, Identity{"a", "g", "s"}, "")
		conn, err := net.Dial("tcp", e.Addr)
		require.NoError(t, err)
		_, err = conn.Write([]byte(opening))
		require.NoError(t, err)
		e.expect(want)
		hangUp(conn)
	}
}

func TestALinkThatGoesSilentIsMadeAgain(t *testing.T) {
	a, l := newEnd(t, Identity{"a", "g", "s"}, ""), listen(t)
	a.settings.Patience = 200 * time.Millisecond
	for range 2 {
		a.Send(Peer{Name: "b", Addr: l.Addr().String()}, nil)
		conn, err := l.Accept()
		require.NoError(t, err)
		require.NoError(t, (&handshake{conn: conn, self: Identity{"b", "g", "s"}}).answer(nil))
		require.NoError(t, within(conn, patience, func() error { _, err := io.Copy(io.Discard, conn); return err }))
		hangUp(conn)
	}
}

// A script is a connection that reads from a text.
type script struct {
	net.Conn
	io.Reader
}

func (s script) Read(b []byte) (int, error) { return s.Reader.Read(b) }
func (script) Write(b []byte) (int, error)  { return len(b), nil }
func (script) RemoteAddr() net.Addr         { return new(net.TCPAddr) }

func FuzzHandshake(f *testing.F) {
	f.Add(appendFrame(appendFrame([]byte(magic), greetingFrame, []byte(`{"Group":"g"}`)), greetingFrame, []byte(`{"Proof":""}`)))
	f.Fuzz(func(t *testing.T, input []byte) {
		h := &handshake{conn: script{Reader: bytes.NewReader(input)}, self: Identity{"a", "g", "s"}}
		require.Error(t, h.answer(func(Login, netip.AddrPort) error { return errStranger }))
	})
}

func FuzzFrames(f *testing.F) {
	f.Add([]byte(NewMessage(pubsub.ShardChannel, []byte("c"), []byte("m"))))
	f.Fuzz(func(t *testing.T, input []byte) {
		kind, body, err := readFrame(bytes.NewReader(input), new(bytes.Buffer), maxMessage)
		if err != nil || kind != messageFrame {
			return
		}
		if kind, channel, payload, err := parseMessage(body); err == nil {
			require.True(t, bytes.HasPrefix(input, NewMessage(kind, channel, payload)))
		}
	})
}
