package mem

import "golang.org/x/sys/unix"

// MADV_FREE would be cheaper, but leaves the pages in the resident size until memory runs short.
const releaseAdvice = unix.MADV_DONTNEED

// refuseHugePages gives up a few percent of speed. The first touch of a huge page
// can take milliseconds under a lock, and the kernel refills those that were given back.
func refuseHugePages(b []byte) {
	_ = unix.Madvise(b, unix.MADV_NOHUGEPAGE) // it fails only if the kernel has none
}
