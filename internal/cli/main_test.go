//go:build unix

package cli

import (
	"bufio"
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	// asProgram, in the environment, makes the test binary be the client.
	asProgram = "SORREL_TEST_AS_CLI"
	patience  = 20 * time.Second
)

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		os.Exit(Main(os.Args[1:]))
	}
	m.Run()
}

// at puts a server's address before the arguments, so that no test falls back on the default.
func at(addr string, args ...string) []string {
	return append([]string{"-h", "127.0.0.1", "-p", addr[strings.LastIndexByte(addr, ':')+1:]}, args...)
}

func serve(t *testing.T, config string) (addr string, admin commandtest.Client) {
	t.Helper()
	addr = commandtest.Start(t, sorrel.Options{Config: config}).Addr()
	return addr, commandtest.Dial(t, addr)
}

type outcome struct {
	stdout, stderr string
	status         int
}

func noEnv(string) string { return "" }

func runWith(input string, args []string) outcome {
	var stdout, stderr strings.Builder
	status := run(args, process{strings.NewReader(input), &stdout, &stderr, noEnv})
	return outcome{stdout.String(), stderr.String(), status}
}

// A mock is a server that gives set answers, and keeps the requests.
type mock struct {
	addr  string
	mu    sync.Mutex
	heard []string
}

// hangUp at the end of an answer closes the connection.
const hangUp = "<hang up>"

// newMock answers OK to any request that is not listed. SELF in an answer is its own address.
func newMock(t *testing.T, answers map[string]string) *mock {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	return mockOn(t, listener, answers)
}

func mockOn(t *testing.T, listener net.Listener, answers map[string]string) *mock {
	t.Helper()
	t.Cleanup(func() { _ = listener.Close() })
	m := &mock{addr: listener.Addr().String()}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go m.serve(conn, answers)
		}
	}()
	return m
}

func (m *mock) serve(conn net.Conn, answers map[string]string) {
	defer func() { _ = conn.Close() }()
	for in, ends := bufio.NewReader(conn), false; !ends; {
		request, err := resp.ReadReply(in, maxReply)
		if err != nil {
			return
		}
		line := string(style{between: " "}.appendRaw(nil, request))
		m.mu.Lock()
		m.heard = append(m.heard, line)
		m.mu.Unlock()
		answer, listed := answers[line]
		if !listed {
			answer = "+OK\r\n"
		}
		answer, ends = strings.CutSuffix(answer, hangUp)
		_, _ = io.WriteString(conn, strings.ReplaceAll(answer, "SELF", m.addr)) // the next read fails too
	}
}

func (m *mock) requests() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.heard)
}

// program returns a command whose history is its own. Without a path, it is this client.
func program(t *testing.T, path string, args []string, env ...string) *exec.Cmd {
	t.Helper()
	if path == "" {
		var err error
		path, err = os.Executable()
		require.NoError(t, err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env = append([]string{asProgram + "=1", "GORACE=atexit_sleep_ms=0", "TERM=xterm", "HOME=" + t.TempDir()}, env...)
	return cmd
}

// A screen is a program on a pseudo-terminal.
type screen struct {
	t     *testing.T
	cmd   *exec.Cmd
	pty   *os.File
	shown string
	seen  int // how much of it has been matched
}

func onScreen(t *testing.T, cmd *exec.Cmd) *screen {
	t.Helper()
	master, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 200})
	require.NoError(t, err)
	t.Cleanup(func() {
		_ = master.Close()
		_ = cmd.Wait() // the end of the test has ended it
	})
	return &screen{t: t, cmd: cmd, pty: master}
}

// read fails once the program has ended, which it does when patience runs out.
func (s *screen) read() error {
	piece := make([]byte, bufferSize)
	n, err := s.pty.Read(piece)
	s.shown += string(piece[:n])
	return err
}

// expect waits for texts to be shown, in order.
func (s *screen) expect(texts ...string) {
	s.t.Helper()
	for _, text := range texts {
		for !strings.Contains(s.shown[s.seen:], text) {
			require.NoError(s.t, s.read(), "want %q in %q", text, s.shown[s.seen:])
		}
		s.seen += strings.Index(s.shown[s.seen:], text) + len(text)
	}
}

func (s *screen) press(keys string, expected ...string) {
	s.t.Helper()
	_, err := s.pty.WriteString(keys)
	require.NoError(s.t, err)
	s.expect(expected...)
}

// end waits for the program to exit, and returns all that it has shown.
func (s *screen) end() outcome {
	for err := error(nil); err == nil; {
		err = s.read()
	}
	_ = s.cmd.Wait() // the status says it all
	return outcome{stdout: strings.ReplaceAll(s.shown, "\r\n", "\n"), status: s.cmd.ProcessState.ExitCode()}
}
