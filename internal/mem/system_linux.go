package mem

import "golang.org/x/sys/unix"

// MADV_FREE would be cheaper, but leaves the pages in the resident size until memory runs short.
const releaseAdvice = unix.MADV_DONTNEED
