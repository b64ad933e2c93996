//go:build linux

package host

import "github.com/prometheus/procfs"

// A Family is a process and the children that it had forked at one moment.
type Family struct {
	pid      int
	children []procfs.Proc
}

// FamilyOf looks through all processes, which takes some milliseconds.
func FamilyOf(pid int) (Family, error) {
	f := Family{pid: pid}
	all, err := procfs.AllProcs()
	for _, proc := range all {
		// Any process may end while it is being read.
		if stat, err := proc.Stat(); err == nil && stat.PPID == pid {
			f.children = append(f.children, proc)
		}
	}
	return f, err
}

// RSS returns that of the process, plus the pages that its children no longer share with it.
func (f Family) RSS() (float64, error) {
	total, err := RSS(f.pid)
	for _, child := range f.children {
		pages, _ := child.ProcSMapsRollup() // one that has ended has none
		total += float64(pages.PrivateDirty)
	}
	return total, err
}
