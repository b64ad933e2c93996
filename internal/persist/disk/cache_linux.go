package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// uncache drops the pages of a file that are on the disk already.
func uncache(f File) {
	if file, ok := f.(*os.File); ok {
		_ = unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED) // it is only advice
	}
}
