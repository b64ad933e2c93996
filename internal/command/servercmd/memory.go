package servercmd

import (
	"fmt"
	"runtime/debug"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/system"
)

func memoryReport(name, summary string, run command.Handler) command.Spec {
	return command.Spec{
		Name:  name,
		Arity: command.Exactly(2),
		Tips:  "nondeterministic_output request_policy:all_shards response_policy:special",
		Doc:   command.Doc{Summary: summary, Complexity: "O(1)", Since: "4.0.0"},
		Run:   run,
	}
}

var (
	memoryStats       = memoryReport("STATS", "Gives figures on where the memory is.", runMemoryStats)
	memoryDoctor      = memoryReport("DOCTOR", "Says in words what is amiss with the use of memory, and what to do.", runMemoryDoctor)
	memoryMallocStats = memoryReport("MALLOC-STATS", "Describes the state of the allocator and of the Go heap.", runMallocStats)
)

func runMemoryStats(c *command.Call) error {
	f, scripts, keys := measure(c.Server), c.Server.Scripts.Stats(), int64(0)
	for db := range c.Server.Keyspace.Databases() {
		keys += int64(c.Tx.Summarize(db).Keys)
	}
	sizes := []struct {
		name  string
		value int64
	}{
		{"peak.allocated", f.peak},
		{"total.allocated", f.used},
		{"aof.buffer", c.Server.Persistence.Status().LogBuffered},
		{"lua.caches", scripts.ScriptSource},
		{"functions.caches", scripts.LibrarySource},
		{"script.VMs", scripts.ScriptMachines + scripts.LibraryMachines},
		{"keys.count", keys},
		{"keys.bytes-per-key", int64(ratio(f.used, keys))},
		{"allocator.allocated", f.used},
		{"allocator.active", f.active},
		{"allocator.resident", f.resident},
		{"go.heap", f.goHeap},
		{"go.runtime", f.goRuntime},
	}
	overheads := f.overheads()
	c.Out.Map(len(sizes) + 1 + 2*len(overheads))
	for _, size := range sizes {
		c.Out.IntField(size.name, size.value)
	}
	c.Out.BulkString("peak.percentage")
	c.Out.Float(100 * ratio(f.used, f.peak))
	for _, o := range overheads {
		c.Out.BulkString(o.ratioName)
		c.Out.Float(o.ratio())
		c.Out.IntField(o.bytesName, o.bytes())
	}
	return nil
}

func runMallocStats(c *command.Call) error {
	f := measure(c.Server)
	c.Out.Verbatim(fmt.Appendf(nil, "Sorrel's allocator, in bytes\n  in blocks: %d\n  unused in slabs: %d\n  of which compaction could free: %d\n"+
		"  in free pages: %d\nGo's runtime\n  in objects: %d\n  in all: %d\n",
		f.used, f.active-f.used, max(0, c.Server.Keyspace.Reclaimable()), max(0, f.resident-f.active), f.goHeap, f.goRuntime))
	return nil
}

// minPurged is the least that is worth a walk through all the keys.
const minPurged = 64 << 10

var memoryPurge = command.Spec{
	Name:  "PURGE",
	Arity: command.Exactly(2),
	Tips:  "request_policy:all_shards response_policy:all_succeeded",
	Doc: command.Doc{
		Summary:    "Compacts the keys and gives free memory back to the system now, instead of within seconds.",
		Complexity: "O(N) for N keys, which no other client waits for", Since: "4.0.0",
	},
	Run: runMemoryPurge,
}

func runMemoryPurge(c *command.Call) error {
	ks, heap := c.Server.Keyspace, c.Server.Heap
	// A transaction or script may hold what the compactor would wait for.
	if c.Origin == command.Direct && (ks.Compacting() || ks.Reclaimable() >= minPurged) {
		c.Tx.StepAside()
		for more := true; more; {
			more = ks.Compact() && c.Server.Stopping.Err() == nil
		}
	}
	if free := heap.Trimmable(); free > 0 {
		c.Tx.StepAside()
		// Each step frees a page or more. The bound is for pages that others free meanwhile.
		for free > 0 && heap.TrimTo(0) {
			free--
		}
	}
	if _, held := system.GoMemory(); held > system.UsualGoMemory {
		c.Tx.StepAside()
		debug.FreeOSMemory()
	}
	c.Server.Memory.Forget()
	c.Out.OK()
	return nil
}
