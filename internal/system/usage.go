package system

import (
	"runtime/metrics"
	"sync/atomic"
	"time"
)

// shelfLife is how long a reading stands, which is as long as in Redis.
const shelfLife = 100 * time.Millisecond

// UsualGoMemory is more than the Go runtime holds for a server with a few thousand clients. Up to it, a collection is not worth its cost.
const UsualGoMemory = 24 << 20

// A Usage is a reading of the process's memory, in bytes.
type Usage struct {
	GoHeap, GoRuntime int64 // Go's objects, and all that Go holds
	Resident, Total   int64 // of the process, and of the machine

	at time.Time
}

// A Gauge spares those who ask often the system calls of a reading. It is safe for concurrent use.
type Gauge struct{ last atomic.Pointer[Usage] }

// Read returns a recent reading.
func (g *Gauge) Read() Usage {
	if last := g.last.Load(); last != nil && time.Since(last.at) < shelfLife {
		return *last
	}
	usage := Usage{Resident: resident(), Total: TotalMemory(), at: time.Now()}
	usage.GoHeap, usage.GoRuntime = GoMemory()
	g.last.Store(&usage)
	return usage
}

// Forget makes the next reading a new one.
func (g *Gauge) Forget() { g.last.Store(nil) }

// GoMemory returns the size of Go's objects, and of all that Go holds.
func GoMemory() (objects, held int64) {
	samples := []metrics.Sample{
		{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64()), int64(samples[1].Value.Uint64() - samples[2].Value.Uint64())
}
