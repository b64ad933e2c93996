package server

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/table"
)

const (
	maxBatchRequests = 64
	maxBatchProbes   = 128
	// prefetchLead is how many keys ahead of execution entries are being loaded.
	prefetchLead = 16
	// maxSpareArgs is the most arguments that a batch keeps room for after use.
	maxSpareArgs = 4096
)

// A batch is the requests that were parsed ahead of their execution. Cache
// misses are most of a simple command's cost, so it overlaps them: each key's
// slot starts loading when the key is parsed, and its entry a few keys before it runs.
type batch struct {
	requests []request
	next     int // the first request that has not run
	args     [][]byte
	keys     []keyspace.Key
	probes   []table.Probe
	probed   int // how many of the probes' entries have been asked for
}

// A request's arguments, keys and probes run from the previous request's ends to its own.
type request struct {
	spec                        *command.Spec // nil if it is to be refused
	argsEnd, keysEnd, probesEnd int32
	size                        int
}

func (b *batch) reset() {
	b.requests, b.args, b.keys, b.probes = append(b.requests[:0], request{}), b.args[:0], b.keys[:0], b.probes[:0]
	b.next, b.probed = 1, 0
}

func (b *batch) isDone() bool    { return b.next == len(b.requests) }
func (b *batch) isBloated() bool { return cap(b.args) > maxSpareArgs }

func (b *batch) isFull() bool {
	return len(b.requests) > maxBatchRequests || len(b.probes) >= maxBatchProbes
}

// add makes a request of the arguments that were appended since the last.
func (b *batch) add(server *command.Server, db, size int) {
	args := b.args[b.requests[len(b.requests)-1].argsEnd:]
	if len(args) == 0 {
		return
	}
	spec := server.Commands.Resolve(args)
	if spec != nil {
		ks, lastProbe := server.Keyspace, len(b.probes)+keyspace.Prefetched
		for i := range spec.Keys {
			first, end, _ := spec.Keys[i].Locate(args)
			for at := first; at < end; at += spec.Keys[i].Step {
				key := ks.Key(args[at])
				b.keys = append(b.keys, key)
				if len(b.probes) < lastProbe {
					b.probes = append(b.probes, ks.Prefetch(db, key))
				}
			}
		}
	}
	b.requests = append(b.requests, request{spec, int32(len(b.args)), int32(len(b.keys)), int32(len(b.probes)), size})
}

// prefetch starts loading the entries of the next request, and of those just after it.
func (b *batch) prefetch(heap *mem.Heap) {
	for end := min(len(b.probes), int(b.requests[b.next].probesEnd)+prefetchLead); b.probed < end; b.probed++ {
		b.probes[b.probed].PrefetchItem(heap)
	}
}

// pop loads the next request into a call, and returns its size.
func (b *batch) pop(call *command.Call) int {
	previous, r := &b.requests[b.next-1], &b.requests[b.next]
	b.next++
	call.Spec, call.Args, call.Keys = r.spec, b.args[previous.argsEnd:r.argsEnd], b.keys[previous.keysEnd:r.keysEnd]
	return r.size
}
