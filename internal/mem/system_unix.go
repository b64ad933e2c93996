//go:build unix

package mem

import "golang.org/x/sys/unix"

func mapMemory(size int) ([]byte, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
}

func unmapMemory(b []byte) error { return unix.Munmap(b) }

// releaseMemory lets the system take the pages of b, which stay readable.
func releaseMemory(b []byte) error { return unix.Madvise(b, releaseAdvice) }
