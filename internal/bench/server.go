//go:build linux

package bench

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sys/unix"

	"github.com/sorrel-db/sorrel/internal/bench/host"
	"github.com/sorrel-db/sorrel/internal/bench/load"
	"github.com/sorrel-db/sorrel/internal/peer"
)

const (
	sorrelName = "sorrel"
	redisName  = "redis"
	valkeyName = "valkey"

	sorrelPackage = "github.com/sorrel-db/sorrel/cmd/sorrel"
	socketName    = "server.sock"
)

// program is a server that can be started.
type program struct {
	name, path string
}

func findPrograms(ctx context.Context, opts Options, scratch string) ([]program, error) {
	programs := make([]program, len(opts.Servers))
	for i, name := range opts.Servers {
		var path string
		var err error
		switch {
		case name == redisName:
			path, err = findPeer(peer.Redis)
		case name == valkeyName:
			path, err = findPeer(peer.Valkey)
		case name != sorrelName:
			err = fmt.Errorf("unknown server %q: choose from sorrel, redis and valkey", name)
		case opts.Sorrel != "":
			path, err = filepath.Abs(opts.Sorrel)
		default:
			path = filepath.Join(scratch, sorrelName)
			_, err = output(exec.CommandContext(ctx, "go", "build", "-o", path, sorrelPackage))
		}
		if err != nil {
			return nil, err
		}
		programs[i] = program{name, path}
	}
	return programs, nil
}

// findPeer looks in the peers' folder, then on PATH.
func findPeer(name string) (string, error) {
	path, err := peer.Find(name)
	if err != nil {
		if path, pathErr := exec.LookPath(name); pathErr == nil {
			return path, nil
		}
	}
	return path, err
}

func (p program) version(ctx context.Context) (string, error) {
	return output(exec.CommandContext(ctx, p.path, "--version"))
}

// output runs cmd and returns what it prints, or an error with its complaints.
func output(cmd *exec.Cmd) (string, error) {
	var complaints strings.Builder
	cmd.Stderr = &complaints
	text, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%v: %w\n%s", cmd, err, &complaints)
	}
	return strings.TrimSpace(string(text)), nil
}

// server is a running program.
type server struct {
	*peer.Process
	name    string
	control *redis.Client // for single commands around the load
}

func (b *bench) start(p program, args ...string) (*server, error) {
	process, err := peer.StartOn(b.ServerCPUs, p.path, append([]string{"--unixsocket", socketName}, args...)...)
	if err != nil {
		return nil, err
	}
	control := redis.NewClient(&redis.Options{
		Addr: process.Addr, Protocol: 2, DisableIdentity: true, MaxRetries: -1, ReadTimeout: time.Minute,
	})
	return &server{Process: process, name: p.name, control: control}, nil
}

// withFresh runs use on a server of its own.
func (b *bench) withFresh(p program, use func(*server) error) error {
	s, err := b.start(p)
	if err != nil {
		return err
	}
	return errors.Join(s.explain(use(s)), s.stop())
}

func (s *server) stop() error {
	return errors.Join(s.control.Close(), s.Stop())
}

// explain adds the server's log to an error, since it may tell of a crash.
func (s *server) explain(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return fmt.Errorf("%w\nthe server's log:\n%s", err, s.Log())
}

// takeTurn wakes the server, runs work and suspends it again. So its background
// work runs in its own turns, and never in another server's.
func (s *server) takeTurn(work func() error) error {
	if err := unix.Kill(s.PID, unix.SIGCONT); err != nil {
		return s.explain(err)
	}
	if err := work(); err != nil {
		return s.explain(err)
	}
	return unix.Kill(s.PID, unix.SIGSTOP)
}

// cpuTime lets the server fall asleep, which brings its CPU clock up to date.
func (s *server) cpuTime() (time.Duration, error) {
	time.Sleep(2 * time.Millisecond)
	return host.CPUTime(s.PID)
}

// dialSweep prepares to run steps once for each key. It keeps few commands in
// flight, so that it causes neither a long queue nor large buffers.
func (s *server) dialSweep(keys int, steps ...load.Step) (*load.Generator, error) {
	const conns, depth = 4, 64
	w := load.Workload{Steps: steps, Keys: keys, Conns: min(conns, keys), Depth: min(depth, keys)}
	return load.Dial("tcp", s.Addr, w)
}

// sweep runs steps once for each key.
func (s *server) sweep(keys int, steps ...load.Step) error {
	g, err := s.dialSweep(keys, steps...)
	if err != nil {
		return err
	}
	defer g.Close()
	return g.Sweep()
}

// expectKeys checks that the server holds as many keys as it was given.
func (s *server) expectKeys(ctx context.Context, want int) error {
	got, err := s.control.DBSize(ctx).Result()
	return expect("DBSIZE", int(got), want, err)
}

func expect(what string, got, want int, err error) error {
	if err == nil && got != want {
		return fmt.Errorf("%s gave %d, want %d", what, got, want)
	}
	return err
}
