// Package system asks the operating system what the process uses, and what it may use.
// A figure that the system does not give is 0.
package system

import (
	"math"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/prometheus/procfs"
)

// resident returns how much of the process is in memory.
func resident() int64 {
	self, err := procfs.Self()
	if err != nil {
		return 0
	}
	stat, err := self.Stat()
	if err != nil {
		return 0
	}
	return int64(stat.ResidentMemory())
}

// TotalMemory returns the size of the machine's memory.
func TotalMemory() int64 { return known(memlimit.FromSystem()) }

// ContainerMemory returns the limit of the process's control group.
func ContainerMemory() int64 { return known(memlimit.FromCgroup()) }

func known(n uint64, err error) int64 {
	if err != nil || n >= math.MaxInt64 {
		return 0
	}
	return int64(n)
}
