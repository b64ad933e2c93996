//go:build (amd64 || arm64) && !purego

package mem

// prefetch starts loading the one or two cache lines of the 64 bytes at addr.
func prefetch(addr uintptr)

// prefetchEvery starts loading the cache line at each step from an address up to another, which is greater.
func prefetchEvery(from, to, step uintptr)

// prefetchEach is prefetch for one spot or more.
//
//go:noescape
func prefetchEach(spots *Spot, count int)
