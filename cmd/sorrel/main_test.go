//go:build unix

package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/resptest"
	"github.com/sorrel-db/sorrel/internal/version"
)

const (
	// asProgram, in the environment, makes the test binary be the command.
	asProgram = "SORREL_TEST_AS_PROGRAM"
	// raceExit spares each program the second that the race detector waits at its end.
	raceExit = "GORACE=atexit_sleep_ms=0"
	patience = 30 * time.Second
)

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
		return
	}
	m.Run()
}

// A program is the command, about to run in a folder of its own.
type program struct {
	*exec.Cmd
	stdout, stderr strings.Builder
}

func newProgram(t *testing.T, args ...string) *program {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	p := &program{Cmd: exec.CommandContext(ctx, self, args...)}
	p.Dir, p.Env, p.Stdout, p.Stderr = t.TempDir(), append(os.Environ(), asProgram+"=1", raceExit), &p.stdout, &p.stderr
	t.Cleanup(func() {
		cancel()
		_ = p.Wait() // it has ended already, unless the test failed
	})
	return p
}

func (p *program) path(name string) string { return filepath.Join(p.Dir, name) }

func (p *program) read(name string) string {
	content, _ := os.ReadFile(p.path(name)) // a missing file reads as empty
	return string(content)
}

// serve starts the program, and connects once it has written its pidfile.
func (p *program) serve(t *testing.T, port string) *resptest.Conn {
	t.Helper()
	require.NoError(t, p.Start())
	require.Eventually(t, func() bool { return p.read("pid") == fmt.Sprintln(p.Process.Pid) }, patience, time.Millisecond)
	conn, err := resptest.Dial("tcp", net.JoinHostPort("127.0.0.1", port))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, conn.Close()) })
	return conn
}

// holdPort takes a loopback port until it is released.
func holdPort(t *testing.T) (port string, release func()) {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	return strconv.Itoa(l.Addr().(*net.TCPAddr).Port), func() { require.NoError(t, l.Close()) }
}

func TestHelpAndVersion(t *testing.T) {
	for flag, want := range map[string]string{"--help": usage, "-h": usage, "--version": "v=" + version.Sorrel, "-v": "redis=" + version.Redis} {
		p := newProgram(t, flag)
		require.NoError(t, p.Run())
		require.Contains(t, p.stdout.String(), want)
	}
}

func TestSettingsComeFromFileThenInputThenOptions(t *testing.T) {
	port, release := holdPort(t)
	p := newProgram(t, "redis.conf", "--timeout", "300", "-")
	file := "# A comment\nBIND 127.0.0.1\nport " + port + "\npidfile pid\nlogfile log\ndatabases 1\nmaxclients 10\ntimeout 100\n"
	require.NoError(t, os.WriteFile(p.path("redis.conf"), []byte(file), 0o600))
	p.Stdin = strings.NewReader("maxclients 20\ntimeout 200\n")
	release()

	conn := p.serve(t, port)
	reply, err := conn.Do("CONFIG", "GET", "databases", "maxclients", "timeout")
	require.NoError(t, err)
	require.Equal(t, `["databases", "1", "maxclients", "20", "timeout", "300"]`, reply.Sorted(2).String())
	require.Contains(t, p.read("log"), "Ready to accept connections")
}

func TestStopsCleanly(t *testing.T) {
	for name, stop := range map[string]func(*program, *resptest.Conn) error{
		"SIGTERM":  func(p *program, _ *resptest.Conn) error { return p.Process.Signal(syscall.SIGTERM) },
		"SIGINT":   func(p *program, _ *resptest.Conn) error { return p.Process.Signal(syscall.SIGINT) },
		"SHUTDOWN": func(_ *program, c *resptest.Conn) error { c.Queue("SHUTDOWN"); return c.Flush() },
	} {
		t.Run(name, func(t *testing.T) {
			port, release := holdPort(t)
			p := newProgram(t, "--bind", "127.0.0.1", "--port", port, "--pidfile", "pid", "--unixsocket", "socket")
			release()
			conn := p.serve(t, port)
			require.FileExists(t, p.path("socket"))

			require.NoError(t, p.Process.Signal(syscall.SIGHUP))
			reply, err := conn.Do("SET", "k", "v")
			require.NoError(t, err, "SIGHUP is ignored")
			require.Equal(t, "OK", reply.Text)

			require.NoError(t, stop(p, conn))
			require.NoError(t, p.Wait(), p.stderr.String())
			require.NoFileExists(t, p.path("pid"))
			require.NoFileExists(t, p.path("socket"))
			require.Contains(t, p.stdout.String(), "Stopped")
		})
	}
}

func TestRefusesToStart(t *testing.T) {
	taken, release := holdPort(t)
	defer release()
	for name, c := range map[string]struct {
		args          []string
		file, content string
		want          string
	}{
		"misspelt directive": {[]string{"redis.conf"}, "redis.conf", "\n\nmaxclient 5\n", `redis\.conf\D+3\b.*maxclients`},
		"misspelt option":    {[]string{"--timeot", "5"}, "", "", `timeot.*timeout`},
		"missing file":       {[]string{"absent.conf"}, "", "", `absent\.conf`},
		"missing log folder": {[]string{"--logfile", "absent/log"}, "", "", `logfile.*absent`},
		"port in use":        {nil, "", "", taken + `.*in use`},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProgram(t, append(c.args, "--bind", "127.0.0.1", "--port", taken, "--pidfile", "pid")...)
			if c.file != "" {
				require.NoError(t, os.WriteFile(p.path(c.file), []byte(c.content), 0o600))
			}
			require.EqualError(t, p.Run(), "exit status 1")
			require.Regexp(t, "^sorrel: .*"+c.want, p.stderr.String())
			require.NoFileExists(t, p.path("pid"))
			require.Equal(t, c.content, p.read(c.file))
		})
	}
}
