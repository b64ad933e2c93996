package main

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/resptest"
)

const (
	poll       = 10 * time.Millisecond
	askTimeout = 200 * time.Millisecond
	// logTail is how much of each log a failed test shows.
	logTail = 6000
)

// A process is a server that faults can strike, and that starts again in its folder.
type process struct {
	t         *testing.T
	dir, addr string
	args      []string
	host      *host // nil for the test's own network
	cmd       *exec.Cmd
}

func newProcess(t *testing.T, args ...string) *process {
	t.Helper()
	p := &process{t: t, dir: t.TempDir(), args: append([]string{"conf", "--logfile", "log"}, args...)}
	t.Cleanup(func() {
		if p.cmd == nil {
			return
		}
		if p.kill(); t.Failed() {
			log, _ := os.ReadFile(filepath.Join(p.dir, "log")) // it may not have got so far
			t.Logf("the log of %s:\n%s", p.addr, log[max(0, len(log)-logTail):])
		}
	})
	return p
}

// configure is given the address that the process is to listen on, and the rest of its file.
func (p *process) configure(ip, port, conf string) {
	p.addr = net.JoinHostPort(ip, port)
	require.NoError(p.t, os.WriteFile(filepath.Join(p.dir, "conf"), []byte("bind "+ip+"\nport "+port+"\n"+conf), 0o600))
}

func (p *process) start() {
	self, err := os.Executable()
	require.NoError(p.t, err)
	cmd := exec.Command(self, p.args...)
	cmd.Dir, cmd.Env, cmd.Stderr = p.dir, append(os.Environ(), asProgram+"=1", raceExit+" halt_on_error=1"), os.Stderr // once killed, it could not tell of a race
	require.NoError(p.t, p.host.within(cmd.Start))
	p.cmd = cmd
}

func (p *process) signal(signal os.Signal) { require.NoError(p.t, p.cmd.Process.Signal(signal)) }

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may be dead already
	_ = p.cmd.Wait()
}

func crash[P interface {
	kill()
	start()
}](victims ...P) (restart func()) {
	for _, p := range victims {
		p.kill()
	}
	return func() {
		for _, p := range victims {
			p.start()
		}
	}
}

func (p *process) freeze() (thaw func()) {
	p.signal(syscall.SIGSTOP)
	return func() { p.signal(syscall.SIGCONT) }
}

func (p *process) shutDown() (restart func()) {
	p.signal(syscall.SIGTERM)
	require.NoError(p.t, p.cmd.Wait())
	return p.start
}

// wipe removes a dead process's files, but for its configuration, its log and those named.
func (p *process) wipe(kept ...string) {
	entries, err := os.ReadDir(p.dir)
	for _, entry := range entries {
		if name := entry.Name(); name != "conf" && name != "log" && !slices.Contains(kept, name) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(p.dir, name)))
		}
	}
	require.NoError(p.t, err)
}

// dial returns nil if the process takes no connection.
func (p *process) dial(timeout time.Duration) *resptest.Conn {
	conn, err := resptest.Dial("tcp", p.addr)
	if err != nil {
		return nil
	}
	conn.SetTimeout(timeout)
	return conn
}

// ask gives the zero reply if there is none soon.
func (p *process) ask(args ...string) resptest.Reply { return p.askWithin(askTimeout, args...) }

func (p *process) askWithin(timeout time.Duration, args ...string) resptest.Reply {
	conn := p.dial(timeout)
	if conn == nil {
		return resptest.Reply{}
	}
	defer func() { _ = conn.Close() }()
	reply, _ := conn.Do(args...)
	return reply
}

func without[P comparable](all []P, some ...P) []P {
	return slices.DeleteFunc(slices.Clone(all), func(p P) bool { return slices.Contains(some, p) })
}
