//go:build !(amd64 || arm64) || purego

package mem

func prefetch(uintptr) {}

func prefetchEvery(_, _, _ uintptr) {}

func prefetchEach(*Spot, int) {}
