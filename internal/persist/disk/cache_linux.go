package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// uncache drops the pages of a file that are on the disk already, up to an offset or, if that is 0, to its end.
func uncache(f File, upTo int64) {
	if file, ok := f.(*os.File); ok {
		_ = unix.Fadvise(int(file.Fd()), 0, upTo, unix.FADV_DONTNEED) // it is only advice
	}
}
