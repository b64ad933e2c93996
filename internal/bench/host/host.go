//go:build linux

package host

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// CPUs lists the CPUs that the calling thread may run on.
func CPUs() ([]int, error) {
	var set unix.CPUSet
	if err := unix.SchedGetaffinity(0, &set); err != nil {
		return nil, err
	}
	var cpus []int
	for cpu := 0; len(cpus) < set.Count(); cpu++ {
		if set.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return cpus, nil
}

// Pin confines every thread of this process, and so all later threads and
// children, to the given CPUs.
func Pin(cpus []int) error {
	var set unix.CPUSet
	for _, cpu := range cpus {
		set.Set(cpu)
	}
	// A thread can start another before it is pinned, so look until none is new.
	pinned := map[int]bool{}
	for {
		threads, err := procfs.AllThreads(os.Getpid())
		if err != nil {
			return err
		}
		known := len(pinned)
		for _, thread := range threads {
			pinned[thread.PID] = true
			if err := unix.SchedSetaffinity(thread.PID, &set); err != nil && !errors.Is(err, unix.ESRCH) {
				return fmt.Errorf("pin to CPUs %v: %w", cpus, err)
			}
		}
		if len(pinned) == known {
			return nil
		}
	}
}

// Yielding runs work on a thread that gives up its CPU as soon as any ordinary
// thread wakes. Unlike raising the other's priority, that needs no privilege.
func Yielding(work func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread() // for good: the thread ends with the goroutine
		if err := unix.SchedSetAttr(0, &unix.SchedAttr{Policy: unix.SCHED_IDLE, Nice: 19}, 0); err != nil {
			result <- fmt.Errorf("lower a thread's priority: %w", err)
			return
		}
		result <- work()
	}()
	return <-result
}

// CPUTime returns the user and system time of all of a process's threads, past
// and present. It is exact for threads that are asleep; one that is running on
// another CPU can be a scheduler tick behind.
func CPUTime(pid int) (time.Duration, error) {
	// The clock that clock_getcpuclockid(3) returns.
	const schedulerClock = 2
	var now unix.Timespec
	if err := unix.ClockGettime(int32(^pid<<3|schedulerClock), &now); err != nil {
		return 0, fmt.Errorf("CPU clock of process %d: %w", pid, err)
	}
	return time.Duration(now.Nano()), nil
}

// RSS returns a process's resident memory in bytes.
func RSS(pid int) (float64, error) {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return 0, err
	}
	status, err := proc.NewStatus()
	return float64(status.VmRSS), err
}
