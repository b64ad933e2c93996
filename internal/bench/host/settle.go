//go:build linux

package host

import (
	"bytes"
	"fmt"
	"os"
	"time"
)

// SettledCPUTime is [CPUTime] once none of the process's threads can run. So it is exact,
// and includes the work that they were doing in the background. It waits a second at most.
func SettledCPUTime(pid int) (time.Duration, error) {
	for start := time.Now(); ; time.Sleep(50 * time.Microsecond) {
		busy, err := isBusy(pid)
		if err != nil {
			return 0, err
		}
		if !busy || time.Since(start) > time.Second {
			return CPUTime(pid)
		}
	}
}

func isBusy(pid int) (bool, error) {
	folder := fmt.Sprintf("/proc/%d/task/", pid)
	threads, err := os.ReadDir(folder)
	for _, thread := range threads {
		stat, _ := os.ReadFile(folder + thread.Name() + "/stat") // empty if the thread has ended
		// The state follows the thread's name, which is in brackets.
		if bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" R")) {
			return true, nil
		}
	}
	return false, err
}
