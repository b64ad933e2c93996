//go:build unix

package main

import (
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/command/commandtest"
)

// onFreePort returns a program that will listen on loopback, and write the pidfile that serve waits for.
func onFreePort(t *testing.T, args ...string) (p *program, port string) {
	t.Helper()
	port, release := holdPort(t)
	defer release()
	return newProgram(t, append(args, "--bind", "127.0.0.1", "--port", port, "--pidfile", "pid")...), port
}

func (p *program) client(t *testing.T, port string) commandtest.Client {
	t.Helper()
	p.serve(t, port)
	return commandtest.Dial(t, "127.0.0.1:"+port)
}

func TestDaemonServesOnceItsParentHasEnded(t *testing.T) {
	p, port := onFreePort(t, "-", "--logfile", "log")
	p.Stdin = strings.NewReader("daemonize yes\nrequirepass secret\n")
	require.NoError(t, p.Run(), p.stderr.String())
	pid, err := strconv.Atoi(strings.TrimSpace(p.read("pid")))
	require.NoError(t, err)
	t.Cleanup(func() {
		require.NoError(t, syscall.Kill(pid, syscall.SIGTERM))
		require.Eventually(t, func() bool { return p.read("pid") == "" }, patience, time.Millisecond)
	})
	require.NotEqual(t, p.Process.Pid, pid)
	require.Contains(t, commandtest.Dial(t, "127.0.0.1:"+port).Ask("PING").Text, "NOAUTH")
}

func TestDaemonsFailureIsItsParents(t *testing.T) {
	taken, release := holdPort(t)
	defer release()
	for want, args := range map[string][]string{taken + ".*in use": nil, "daemonize: .*regular file": {"/dev/stdin"}} {
		p := newProgram(t, append(args, "--daemonize", "yes", "--bind", "127.0.0.1", "--port", taken)...)
		p.Stdin = strings.NewReader("requirepass secret\n")
		require.EqualError(t, p.Run(), "exit status 1")
		require.Regexp(t, "^sorrel: .*"+want, p.stderr.String())
	}
}

func TestTellsSystemd(t *testing.T) {
	p, port := onFreePort(t, "--supervised", "auto", "--daemonize", "yes")
	systemd, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: p.path("notify")})
	require.NoError(t, err)
	defer func() { require.NoError(t, systemd.Close()) }()
	require.NoError(t, systemd.SetDeadline(time.Now().Add(patience)))
	hear := func() string {
		message := make([]byte, 100)
		n, err := systemd.Read(message)
		require.NoError(t, err)
		return string(message[:n])
	}
	p.Env = append(p.Env, "NOTIFY_SOCKET="+p.path("notify"))
	c := p.client(t, port) // which finds that it stayed in the foreground
	require.Equal(t, "STATUS=Loading the data", hear())
	require.Contains(t, hear(), "READY=1\n")
	require.Contains(t, c.Ask("INFO", "server").Text, "process_supervised:systemd")
	require.NoError(t, p.Process.Signal(syscall.SIGTERM))
	require.Equal(t, "STOPPING=1", hear())
	require.NoError(t, p.Wait())
}

func TestLogCanBeRotatedAndHTTPIsOnLoopback(t *testing.T) {
	httpPort, release := holdPort(t)
	p, port := onFreePort(t, "--logfile", "log", "--http-port", httpPort)
	release()
	p.serve(t, port)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://127.0.0.1:"+httpPort+"/readyz", nil)
	require.NoError(t, err)
	response, err := new(http.Client).Do(request)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Equal(t, http.StatusOK, response.StatusCode)

	require.NoError(t, os.Rename(p.path("log"), p.path("log.1")))
	require.NoError(t, p.Process.Signal(syscall.SIGTERM))
	require.NoError(t, p.Wait())
	require.Contains(t, p.read("log.1"), "address=127.0.0.1:"+httpPort)
	require.Contains(t, p.read("log"), "Stopped")
}

func TestMaxClientsFitsTheLimitOnFiles(t *testing.T) {
	p, port := onFreePort(t, "--event-loops", "1", "--logfile", "log")
	p.Path, p.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -n 100 && exec "$@"`, "sh"}, p.Args...)
	c := p.client(t, port)
	require.Equal(t, `["maxclients", "34"]`, c.Ask("CONFIG", "GET", "maxclients").String())
	require.Contains(t, p.read("log"), "Lowering maxclients")
	require.Contains(t, c.Ask("CONFIG", "SET", "maxclients", "35").Text, "number of clients, try with 34")
}

func TestRewrittenUsersSurviveARestart(t *testing.T) {
	const file = "user kept on >pw +get\nuser changed on\nuser gone on\n"
	first, port := onFreePort(t, "redis.conf", "--rename-command", "flushall", "", "--user", "flag", "on")
	require.NoError(t, os.WriteFile(first.path("redis.conf"), []byte(file), 0o600))
	c := first.client(t, port)
	c.Ask("ACL", "DELUSER", "gone")
	c.Ask("ACL", "SETUSER", "changed", `~"a'\`, "~#", "(+set ~é\u00a0x &*)", ">two words")
	c.Ask("CONFIG", "SET", "requirepass", "a\r\nport 1")
	require.Equal(t, "OK", c.Ask("CONFIG", "REWRITE").Text)
	users := c.Ask("ACL", "LIST")
	require.Len(t, users.Elems, 4)
	require.NoError(t, first.Process.Signal(syscall.SIGTERM))
	require.NoError(t, first.Wait())
	require.True(t, strings.HasPrefix(first.read("redis.conf"), "user kept on >pw +get\nuser \"changed\""))
	require.NotContains(t, first.read("redis.conf"), `"default"`, "requirepass says it all")

	second := newProgram(t, "redis.conf")
	second.Dir = first.Dir
	c = second.client(t, port)
	require.Equal(t, "OK", c.Ask("AUTH", "a\r\nport 1").Text)
	require.Equal(t, users, c.Ask("ACL", "LIST"))
	require.Contains(t, c.Ask("FLUSHALL").Text, "unknown command")
}
