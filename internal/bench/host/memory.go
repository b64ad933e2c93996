//go:build linux

package host

import (
	"errors"

	"github.com/prometheus/procfs"
)

// RSSWithForks is RSS plus the pages that a process's children no longer share with it.
func RSSWithForks(pid int) (float64, error) {
	total, err := RSS(pid)
	all, listErr := procfs.AllProcs()
	for _, proc := range all {
		// Any process may end while it is being read.
		if stat, err := proc.Stat(); err == nil && stat.PPID == pid {
			pages, _ := proc.ProcSMapsRollup()
			total += float64(pages.PrivateDirty)
		}
	}
	return total, errors.Join(err, listErr)
}
