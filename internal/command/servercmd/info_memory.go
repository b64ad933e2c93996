package servercmd

import "github.com/sorrel-db/sorrel/internal/stats"

func (r *report) memory() {
	f, cfg := measure(r.Server), r.Server.Config.Current()
	r.size("used_memory", f.used)
	if f.process > 0 {
		r.size("used_memory_rss", f.process)
	}
	r.size("used_memory_peak", f.peak)
	r.name("used_memory_peak_perc").fixed(100*ratio(f.used, f.peak), 2).put("%").end()
	r.number("allocator_allocated", f.used)
	r.number("allocator_active", f.active)
	r.number("allocator_resident", f.resident)
	r.number("go_heap_allocated", f.goHeap)
	r.number("go_runtime_memory", f.goRuntime)
	if total := r.Server.Memory.Read().Total; total > 0 {
		r.size("total_system_memory", total)
	}
	r.scripts()
	r.size("maxmemory", cfg.MaxMemory)
	r.field("maxmemory_policy", cfg.MaxMemoryPolicy.String())
	for _, o := range f.overheads() {
		r.put(o.infoName).decimal("_ratio", o.ratio())
		r.put(o.infoName).number("_bytes", o.bytes())
	}
	r.number("mem_not_counted_for_evict", r.Server.Heap.Excused())
	r.number("mem_total_replication_buffers", r.Server.Replication.Memory())
	r.number("mem_aof_buffer", r.Server.Persistence.Status().LogBuffered)
	r.field("mem_allocator", "sorrel")
	r.flag("active_defrag_running", r.Server.Keyspace.Compacting())
	r.number("lazyfree_pending_objects", r.Server.Keyspace.LazyPending())
	r.number("lazyfreed_objects", r.Server.Stats.Sum(stats.LazyFreed))
}
