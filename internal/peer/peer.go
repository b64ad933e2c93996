// Package peer runs a Redis-compatible server as a child process, for tests and
// benchmarks to compare against.
//
// Each server gets a free loopback port and a temporary folder, and has
// persistence off unless its arguments turn it on. On Linux it cannot outlive
// the process that started it.
package peer

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// The reference servers, which scripts/peers installs.
const (
	Redis  = "redis-server"
	Valkey = "valkey-server"
)

// FolderEnv names the environment variable that holds the peers' folder.
const FolderEnv = "SORREL_PEERS"

const (
	logName      = "server.log"
	startTimeout = 20 * time.Second
	pollInterval = 5 * time.Millisecond
	// A free port can be taken by someone else before the server binds it.
	startAttempts = 3
)

var errPortTaken = errors.New("the port was taken")

// Process is a running server.
type Process struct {
	Addr string // host:port
	Dir  string // the working folder, which Stop removes
	PID  int

	cmd    *exec.Cmd
	exited chan struct{}
}

// Find returns the absolute path of a program. A bare name is looked up in the
// folder that [FolderEnv] names; anything else is taken as a path.
func Find(program string) (string, error) {
	if filepath.Base(program) == program {
		folder := os.Getenv(FolderEnv)
		if folder == "" {
			return "", fmt.Errorf("cannot find %s: set %s to the folder that scripts/peers prints", program, FolderEnv)
		}
		program = filepath.Join(folder, program)
	}
	path, err := filepath.Abs(program)
	if err != nil {
		return "", err
	}
	return exec.LookPath(path)
}

// Start runs a program that takes redis-server's flags, located as by [Find],
// and waits until it answers. The caller must Stop it.
func Start(program string, args ...string) (*Process, error) {
	return StartOn(nil, program, args...)
}

// StartOn is [Start] with every thread of the server confined to the given CPUs
// from its first instruction. Only Linux can do that; no CPUs means any.
func StartOn(cpus []int, program string, args ...string) (*Process, error) {
	path, err := Find(program)
	if err != nil {
		return nil, err
	}
	for attempt := 1; ; attempt++ {
		p, err := startOnce(cpus, path, args)
		if err == nil {
			return p, nil
		}
		if !errors.Is(err, errPortTaken) || attempt == startAttempts {
			return nil, fmt.Errorf("start %s: %w", program, err)
		}
	}
}

// Stop kills the server and removes its folder. It may be called again.
func (p *Process) Stop() error {
	select {
	case <-p.exited:
	default:
		if err := p.cmd.Process.Kill(); err != nil && !errors.Is(err, os.ErrProcessDone) {
			return err
		}
		<-p.exited
	}
	return os.RemoveAll(p.Dir)
}

// Log returns what the server has printed so far, for use in error reports.
func (p *Process) Log() string {
	text, err := os.ReadFile(filepath.Join(p.Dir, logName))
	if err != nil {
		return err.Error()
	}
	return string(text)
}

func startOnce(cpus []int, path string, args []string) (*Process, error) {
	addr, err := FreeAddr()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "sorrel-peer-")
	if err != nil {
		return nil, err
	}
	flags := []string{"--bind", addr.IP.String(), "--port", fmt.Sprint(addr.Port), "--save", "", "--appendonly", "no"}
	p := &Process{
		Addr:   addr.String(),
		Dir:    dir,
		cmd:    exec.Command(path, append(flags, args...)...),
		exited: make(chan struct{}),
	}
	if err := p.spawn(cpus); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	if err := p.awaitAnswer(); err != nil {
		return nil, errors.Join(err, p.Stop())
	}
	return p, nil
}

// FreeAddr returns a port on loopback that was free a moment ago.
func FreeAddr() (*net.TCPAddr, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	return listener.Addr().(*net.TCPAddr), listener.Close()
}

func (p *Process) spawn(cpus []int) error {
	log, err := os.Create(filepath.Join(p.Dir, logName))
	if err != nil {
		return err
	}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = p.Dir, log, log

	started := make(chan error)
	go func() {
		// The child inherits this thread's CPUs and is killed when the thread
		// ends, so the thread is kept for the child's life and never reused.
		runtime.LockOSThread()
		defer close(p.exited)
		err := startBoundToThread(p.cmd, cpus)
		_ = log.Close() // nothing was written through this descriptor
		started <- err
		if err == nil {
			_ = p.cmd.Wait() // the outcome is kept in ProcessState
		}
	}()
	if err := <-started; err != nil {
		return err
	}
	p.PID = p.cmd.Process.Pid
	return nil
}

func (p *Process) awaitAnswer() error {
	deadline := time.Now().Add(startTimeout)
	for !answers(p.Addr, deadline) {
		select {
		case <-p.exited:
			log := p.Log()
			if strings.Contains(log, "already in use") {
				return fmt.Errorf("%w:\n%s", errPortTaken, log)
			}
			return fmt.Errorf("%v:\n%s", p.cmd.ProcessState, log)
		case <-time.After(pollInterval):
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("no answer within %v:\n%s", startTimeout, p.Log())
		}
	}
	return nil
}

// answers reports whether the server is taking commands. A demand for a
// password counts as an answer.
func answers(addr string, deadline time.Time) bool {
	conn, err := net.DialTimeout("tcp", addr, time.Until(deadline))
	if err != nil {
		return false
	}
	defer func() { _ = conn.Close() }()
	if conn.SetDeadline(deadline) != nil {
		return false
	}
	if _, err := io.WriteString(conn, "PING\r\n"); err != nil {
		return false
	}
	reply, err := bufio.NewReader(conn).ReadString('\n')
	return err == nil && !strings.HasPrefix(reply, "-LOADING")
}
