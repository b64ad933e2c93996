//go:build !linux

package disk

// uncache leaves the cache to the system.
func uncache(File, int64) {}
