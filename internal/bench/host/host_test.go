//go:build linux

package host

import (
	"os"
	"testing"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestPinReachesEveryThread(t *testing.T) {
	all, err := CPUs()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, Pin(all)) })
	require.NoError(t, Pin(all[:1]))

	threads, err := procfs.AllThreads(os.Getpid())
	require.NoError(t, err)
	for _, thread := range threads {
		var set unix.CPUSet
		if unix.SchedGetaffinity(thread.PID, &set) == nil { // it may have ended
			require.Equal(t, 1, set.Count())
		}
	}
}

func TestCPUTimeIsTheProcessClock(t *testing.T) {
	var before, after unix.Timespec
	require.NoError(t, unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &before))
	got, err := CPUTime(os.Getpid())
	require.NoError(t, err)
	require.NoError(t, unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &after))
	require.GreaterOrEqual(t, got.Nanoseconds(), before.Nano())
	require.LessOrEqual(t, got.Nanoseconds(), after.Nano())
}
