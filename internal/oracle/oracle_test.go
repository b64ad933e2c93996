package oracle

import (
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/peer"
	"github.com/sorrel-db/sorrel/internal/resptest"
)

// canned starts a server that sends wire to its first client, whatever it is asked.
func canned(wire string) StartFunc {
	return func(t *testing.T, _ string) Server {
		t.Helper()
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		t.Cleanup(func() { _ = listener.Close() })
		go func() {
			if conn, err := listener.Accept(); err == nil {
				_, _ = io.WriteString(conn, wire)
				_ = conn.(*net.TCPConn).CloseWrite()
				_, _ = io.Copy(io.Discard, conn)
				_ = conn.Close()
			}
		}()
		return Server{Addr: listener.Addr().String(), Advance: func(time.Duration) {}}
	}
}

func executeBlock(t *testing.T, header, input, wire string) (*script, string, error) {
	t.Helper()
	cmd, args, err := datadriven.ParseLine(header)
	require.NoError(t, err)
	s := &script{t: t, start: canned(wire), conns: map[string]*resptest.Conn{}}
	output, err := s.execute(&datadriven.TestData{Cmd: cmd, CmdArgs: args, Input: input})
	return s, output, err
}

func TestAnswers(t *testing.T) {
	const pairs = "4\r\n+id\r\n:7\r\n+db\r\n$-1\r\n"
	for _, c := range []struct{ header, wire, want string }{
		{"run", "*" + pairs, "X => [id, 7, db, (nil)]"},
		{"run unordered=2", "*" + pairs, "X => [db, (nil), id, 7]"},
		{"run unordered", "%2" + pairs[1:], "X => {db: (nil), id: 7}"},
		{"run mask=id", "*" + pairs, "X => [id, ?, db, (nil)]"},
		{"run mask", "*3\r\n:7\r\n$-1\r\n-ERR no\r\n", `X => [?, (nil), (error) "ERR no"]`},
		{"run replies=0", "", "X"},
		{"raw replies=2", "+OK\r\n", "X => OK => (closed)"},
		{"scan", "*2\r\n$1\r\n9\r\n*2\r\n+b\r\n+a\r\n*2\r\n$1\r\n0\r\n*1\r\n+b\r\n", "X => [a, b]"},
	} {
		_, output, err := executeBlock(t, c.header, "# comment\nX", c.wire)
		require.NoError(t, err, c.header)
		require.Equal(t, c.want+"\n", output, c.header)
	}
}

func TestLongStringsStayDistinct(t *testing.T) {
	show := func(end string) string {
		return options{}.show(resptest.Reply{Kind: resptest.Bulk, Text: strings.Repeat("x", 5000) + end})
	}
	require.Less(t, len(show("a")), longString)
	require.NotEqual(t, show("a"), show("b"))
}

func TestPlaceholders(t *testing.T) {
	s, _, err := executeBlock(t, "run", "X", "+OK\r\n:42\r\n")
	require.NoError(t, err)
	args, err := s.expand(`{2*k }"{3*\x00}" {tag} {id a} {addr a} {server}`)
	require.NoError(t, err)
	require.Equal(t, []string{"k", "k", "\x00\x00\x00", "{tag}", "42", s.conns["a"].LocalAddr(), s.server.Addr}, args)
}

func TestMistakesFail(t *testing.T) {
	for _, c := range []struct{ header, input, want string }{
		{"walk", "X", "unknown block"},
		{"run sorted", "X", "unknown option"},
		{"run after=1", "X", "missing unit"},
		{"run", `X "`, "unbalanced quotes"},
		{"run", "X {id b}", "connection b is not open"},
		{"scan", "X", "want a cursor and a page"},
	} {
		_, _, err := executeBlock(t, c.header, c.input, "+OK\r\n")
		require.ErrorContains(t, err, c.want)
	}
}

func TestUnreadReplyFails(t *testing.T) {
	s, _, err := executeBlock(t, "run", "X", "+OK\r\n+EXTRA\r\n+RESET\r\n")
	require.NoError(t, err)
	require.ErrorContains(t, s.checkAllRead(), "unread reply: EXTRA")
}

// TestOnlyRedisIsRecorded runs itself in a child process, where it must fail.
func TestOnlyRedisIsRecorded(t *testing.T) {
	const dirEnv, recording = "ORACLE_TEST_DIR", "run\nX\n----\nX => RIGHT\n"
	if dir := os.Getenv(dirEnv); dir != "" {
		t.Run("replay", func(t *testing.T) { Replay(t, dir, canned("+WRONG\r\n+RESET\r\n")) })
		t.Run("record", func(t *testing.T) { Record(t, dir) })
		return
	}
	dir := t.TempDir()
	path := filepath.Join(dir, "topic", "case.txt")
	require.NoError(t, os.Mkdir(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(recording), 0o600))

	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-"+rewriteFlag)
	child.Env = append(os.Environ(), dirEnv+"="+dir, peer.FolderEnv+"=")
	output, err := child.CombinedOutput()
	require.Error(t, err)
	require.Contains(t, string(output), "use -record")
	require.Contains(t, string(output), "set "+peer.FolderEnv)
	after, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, recording, string(after))
}
