//go:build !linux

package peer

import (
	"errors"
	"os/exec"
)

// startBoundToThread starts cmd. Only Linux can tie it to CPUs or to a thread.
func startBoundToThread(cmd *exec.Cmd, cpus []int) error {
	if len(cpus) > 0 {
		return errors.New("pinning a server to CPUs needs Linux")
	}
	return cmd.Start()
}
