// Package demo runs a shard under sentinels, or a cluster, on loopback, as processes that can be killed.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/sorrel-db/sorrel/internal/pace"
)

const (
	// restartDelay leaves time to watch a failover before the dead come back.
	restartDelay = 5 * time.Second

	nodeConf = "appendonly yes\nrepl-diskless-sync-delay 0\n"
	opening  = `The data and logs are in %s, until Ctrl-C ends it all.

%sFail over: kill -9 a primary. Whatever dies is started again after %v.

`
)

// A demo is some servers of a program.
type demo struct {
	program, advice string
	servers         []server
	setUp           func(context.Context) error // if they need it, while they run
}

// run returns when the context is done, and removes the servers' files.
func (d demo) run(ctx context.Context, out io.Writer) (err error) {
	folder, err := os.MkdirTemp("", "sorrel-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	_, _ = fmt.Fprintf(out, opening, folder, d.advice, restartDelay)

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var all sync.WaitGroup
	for _, s := range d.servers {
		s.program, s.dir = d.program, filepath.Join(folder, s.port)
		all.Go(func() { fail(s.keepRunning(ctx, out)) })
	}
	if d.setUp != nil {
		if err := d.setUp(ctx); err != nil {
			fail(err)
		}
	}
	all.Wait()
	if err := context.Cause(ctx); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

type server struct {
	program, kind, port, dir, conf string
	flags                          []string
}

func (s server) keepRunning(ctx context.Context, out io.Writer) error {
	conf := fmt.Appendf(nil, "bind 127.0.0.1\nport %s\nlogfile log\n%s", s.port, s.conf)
	if err := errors.Join(os.Mkdir(s.dir, 0o700), os.WriteFile(filepath.Join(s.dir, "sorrel.conf"), conf, 0o600)); err != nil {
		return err
	}
	for ctx.Err() == nil {
		cmd := exec.CommandContext(ctx, s.program, append([]string{"sorrel.conf"}, s.flags...)...)
		cmd.Dir, cmd.Stderr = s.dir, os.Stderr
		if err := cmd.Start(); err != nil {
			return err
		}
		_, _ = fmt.Fprintf(out, "%-8s 127.0.0.1:%s pid %d\n", s.kind, s.port, cmd.Process.Pid)
		_ = cmd.Wait() // it is there to be killed
		pace.Sleep(ctx, restartDelay)
	}
	return nil
}

func freePorts(count int) (ports []string, err error) {
	for range count {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer func() { _ = l.Close() }() // held until all are chosen
		ports = append(ports, strconv.Itoa(l.Addr().(*net.TCPAddr).Port))
	}
	return ports, nil
}
