//go:build !linux

package snapshot

func yieldCore() {}
