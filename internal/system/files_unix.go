//go:build unix

package system

import "golang.org/x/sys/unix"

// OpenFiles returns how many descriptors the process may have. Go raises that to the hard limit as it starts.
func OpenFiles() int64 {
	var limit unix.Rlimit
	err := unix.Getrlimit(unix.RLIMIT_NOFILE, &limit)
	return known(limit.Cur, err)
}
