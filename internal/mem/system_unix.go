//go:build unix

package mem

import "golang.org/x/sys/unix"

func mapMemory(size int) ([]byte, error) {
	b, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err == nil {
		refuseHugePages(b)
	}
	return b, err
}

func unmapMemory(b []byte) error { return unix.Munmap(b) }

// releaseMemory lets the system take the pages of b, which stay readable.
func releaseMemory(b []byte) error { return unix.Madvise(b, releaseAdvice) }
