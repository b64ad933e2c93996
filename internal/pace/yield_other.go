//go:build !linux

package pace

func yieldCore() {}
