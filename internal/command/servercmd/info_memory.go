package servercmd

import "github.com/sorrel-db/sorrel/internal/stats"

func (r *report) memory() {
	f, cfg := measure(r.Server), r.Server.Config.Current()
	r.size("used_memory", f.used)
	if f.process > 0 {
		r.size("used_memory_rss", f.process)
	}
	r.size("used_memory_peak", f.peak)
	r.fieldf("used_memory_peak_perc", "%.2f%%", 100*ratio(f.used, f.peak))
	r.field("allocator_allocated", f.used)
	r.field("allocator_active", f.active)
	r.field("allocator_resident", f.resident)
	r.field("go_heap_allocated", f.goHeap)
	r.field("go_runtime_memory", f.goRuntime)
	if total := r.Server.Memory.Read().Total; total > 0 {
		r.size("total_system_memory", total)
	}
	r.scripts()
	r.size("maxmemory", cfg.MaxMemory)
	r.field("maxmemory_policy", cfg.MaxMemoryPolicy)
	for _, o := range f.overheads() {
		r.fieldf(o.infoName+"_ratio", "%.2f", o.ratio())
		r.field(o.infoName+"_bytes", o.bytes())
	}
	r.field("mem_not_counted_for_evict", r.Server.Heap.Excused())
	r.field("mem_total_replication_buffers", r.Server.Replication.Memory())
	r.field("mem_aof_buffer", r.Server.Persistence.Status().LogBuffered)
	r.field("mem_allocator", "sorrel")
	r.flag("active_defrag_running", r.Server.Keyspace.Compacting())
	r.field("lazyfree_pending_objects", r.Server.Keyspace.LazyPending())
	r.field("lazyfreed_objects", r.Server.Stats.Sum(stats.LazyFreed))
}
