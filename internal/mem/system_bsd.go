//go:build unix && !linux

package mem

import "golang.org/x/sys/unix"

const releaseAdvice = unix.MADV_FREE

func refuseHugePages([]byte) {}
