// Package demo runs a primary, two replicas and three sentinels on loopback, as processes that can be killed.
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
)

const (
	nodes, sentinels = 3, 3
	// restartDelay leaves time to watch a failover before the dead come back.
	restartDelay = 5 * time.Second

	sentinelConf = "sentinel monitor mymaster 127.0.0.1 %s 2\nsentinel down-after-milliseconds mymaster 1000\n"
	advice       = `The data and logs are in %s, until Ctrl-C ends it all.

Watch:     redis-cli -p %s psubscribe '*'
Ask:       redis-cli -p %[2]s sentinel get-master-addr-by-name mymaster
Fail over: kill -9 the primary. Whatever dies is started again after %v.

`
)

// Run runs a program's servers until the context is done, and then removes their files.
func Run(ctx context.Context, program string, out io.Writer) (err error) {
	folder, err := os.MkdirTemp("", "sorrel-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	ports, err := freePorts(nodes + sentinels)
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintf(out, advice, folder, ports[nodes], restartDelay)

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var all sync.WaitGroup
	for i, port := range ports {
		s := server{program: program, kind: "node", port: port, dir: filepath.Join(folder, port), conf: "appendonly yes\nrepl-diskless-sync-delay 0\n"}
		if i >= nodes {
			s.kind, s.conf, s.flags = "sentinel", fmt.Sprintf(sentinelConf, ports[0]), []string{"--sentinel"}
		} else if i > 0 {
			s.conf += "replicaof 127.0.0.1 " + ports[0] + "\n"
		}
		all.Go(func() { fail(s.keepRunning(ctx, out)) })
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
		select {
		case <-ctx.Done():
		case <-time.After(restartDelay):
		}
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
