package main

import (
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	garbagePeriod = 5 * time.Second
	// usualGoMemory is more than the Go runtime holds for a server with a few thousand clients.
	usualGoMemory = 24 << 20
)

// returnGarbage gives back what large commands leave on the Go heap, until done is
// closed. Other commands allocate nothing, so the collector would not run for minutes.
func returnGarbage(done <-chan struct{}) {
	ticker := time.NewTicker(garbagePeriod)
	defer ticker.Stop()
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for {
		select {
		case <-done:
			return
		case <-ticker.C:
		}
		if metrics.Read(memory); memory[0].Value.Uint64()-memory[1].Value.Uint64() > usualGoMemory {
			debug.FreeOSMemory()
		}
	}
}
