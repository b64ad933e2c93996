//go:build unix

package servercmd

import (
	"time"

	"golang.org/x/sys/unix"
)

// cpuTime returns how long the process has run, in the kernel and outside it.
func cpuTime() (system, user time.Duration, err error) {
	var usage unix.Rusage
	err = unix.Getrusage(unix.RUSAGE_SELF, &usage)
	return time.Duration(usage.Stime.Nano()), time.Duration(usage.Utime.Nano()), err
}
