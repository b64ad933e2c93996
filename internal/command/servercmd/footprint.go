package servercmd

import "github.com/sorrel-db/sorrel/internal/command"

// A footprint is where a server's memory is, in bytes. Each of used, active and resident includes the one before.
type footprint struct {
	used, peak int64 // blocks: the keys and the clients' buffers
	active     int64 // with the gaps in slabs
	resident   int64 // with the free pages that the system has yet to get back

	goHeap, goRuntime int64 // Go's objects, and all that Go holds
	process           int64 // 0 if unknown
}

func measure(s *command.Server) footprint {
	usage := s.Memory.Read()
	used, slack := s.Heap.Used(), s.Heap.Slack()
	return footprint{
		used: used, peak: s.Stats.PeakMemory(used), active: used + slack.Spare + slack.Remnant, resident: s.Heap.Resident(),
		goHeap: usage.GoHeap, goRuntime: usage.GoRuntime, process: usage.Resident,
	}
}

// An overhead compares a figure with one that it includes. INFO and MEMORY STATS name each differently.
type overhead struct {
	infoName, ratioName, bytesName string
	outer, inner                   int64
}

func (o overhead) ratio() float64 { return ratio(o.outer, o.inner) }
func (o overhead) bytes() int64   { return o.outer - o.inner }

func (f *footprint) overheads() []overhead {
	all := []overhead{
		{"allocator_frag", "allocator-fragmentation.ratio", "allocator-fragmentation.bytes", f.active, f.used},
		{"allocator_rss", "allocator-rss.ratio", "allocator-rss.bytes", f.resident, f.active},
	}
	if f.process == 0 {
		return all
	}
	return append(all,
		overhead{"rss_overhead", "rss-overhead.ratio", "rss-overhead.bytes", f.process, f.resident},
		overhead{"mem_fragmentation", "fragmentation", "fragmentation.bytes", f.process, f.used})
}

// ratio is 0 where there is nothing to compare with.
func ratio(a, b int64) float64 {
	if b == 0 {
		return 0
	}
	return float64(a) / float64(b)
}
