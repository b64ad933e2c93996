package servercmd

import (
	"time"

	"golang.org/x/sys/windows"
)

// cpuTime returns how long the process has run, in the kernel and outside it.
func cpuTime() (system, user time.Duration, err error) {
	var created, exited, inKernel, inUser windows.Filetime
	err = windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &inKernel, &inUser)
	return span(inKernel), span(inUser), err
}

// span reads a count of 100 ns. Filetime.Nanoseconds would take it for a date.
func span(t windows.Filetime) time.Duration {
	return time.Duration(int64(t.HighDateTime)<<32|int64(t.LowDateTime)) * 100
}
