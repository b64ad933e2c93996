//go:build linux

package load

import (
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// Probe sends one small command after another and times each. It has its own
// thread and a blocking socket, so the kernel wakes it directly, without Go's
// poller or scheduler in between.
type Probe struct {
	stop   atomic.Bool
	ended  chan struct{}
	result Result
	err    error
}

// StartProbe starts repeating a step on a TCP address, with keys drawn from
// all there can be. The caller must Stop it.
func StartProbe(addr string, step Step, seed uint64) (*Probe, error) {
	w := Workload{Steps: []Step{step}, Keys: MaxKeys, Conns: 1, Depth: 1, Seed: seed}
	b, err := compile(w)
	if err != nil {
		return nil, err
	}
	fd, err := dial("tcp", addr, "")
	if err != nil {
		return nil, err
	}
	p := &Probe{ended: make(chan struct{})}
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.ended)
		p.result, p.err = p.run(fd, b, newShare(w, 0))
		p.err = errors.Join(p.err, unix.Close(fd))
	}()
	return p, nil
}

// Stop waits for the command in flight and returns what the probe saw.
func (p *Probe) Stop() (Result, error) {
	p.stop.Store(true)
	<-p.ended
	return p.result, p.err
}

func (p *Probe) run(fd int, b *batch, keys share) (Result, error) {
	timeout := unix.NsecToTimeval(patience.Nanoseconds())
	if err := errors.Join(
		unix.SetNonblock(fd, false),
		unix.SetsockoptTimeval(fd, unix.SOL_SOCKET, unix.SO_RCVTIMEO, &timeout),
	); err != nil {
		return Result{}, err
	}
	stamps, input := make([]stamp, b.perPass.keys), make([]byte, 4<<10)
	t := newTally()
	for !p.stop.Load() {
		keys.drawRandom(stamps)
		request := b.stampOut(b.perPass, stamps)
		sentAt := t.now()
		// The send buffer is empty, so a small request goes whole and at once.
		if _, errno := transfer(unix.SYS_SENDTO, fd, request); errno != 0 {
			return Result{}, fmt.Errorf("probe: send: %w", errno)
		}
		if err := awaitReply(fd, checker{pieces: b.reply, stamps: stamps}, input); err != nil {
			return Result{}, fmt.Errorf("probe: %w", err)
		}
		if err := t.record(1, t.now()-sentAt); err != nil {
			return Result{}, err
		}
	}
	return t.result(), nil
}

func awaitReply(fd int, reply checker, input []byte) error {
	for !reply.done() {
		n, err := unix.Read(fd, input)
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case errors.Is(err, unix.EAGAIN):
			return errSilent
		case err != nil:
			return err
		case n == 0:
			return errClosed
		}
		if err := reply.check(input[:n]); err != nil {
			return err
		}
	}
	return nil
}
