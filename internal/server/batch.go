package server

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
)

const (
	maxBatchRequests = 64
	maxBatchKeys     = 128
	// maxSpareArgs is the most arguments that a batch keeps room for after use.
	maxSpareArgs = 4096
)

// A batch is the requests that were parsed ahead of their execution. Cache
// misses are most of a simple command's cost, and this is what lets them overlap.
type batch struct {
	requests []request
	next     int // the first request that has not run
	args     [][]byte
	keys     []keyspace.Key
	ahead    keyspace.Prefetcher
}

// A request's arguments, keys and prefetches run from the previous request's ends to its own.
type request struct {
	spec                       *command.Spec // nil if it is to be refused
	argsEnd, keysEnd, aheadEnd int32
	size                       int
}

func (b *batch) reset(ks *keyspace.Keyspace) {
	b.requests, b.next, b.args, b.keys = append(b.requests[:0], request{}), 1, b.args[:0], b.keys[:0]
	b.ahead.Reset(ks)
}

func (b *batch) isDone() bool    { return b.next == len(b.requests) }
func (b *batch) isBloated() bool { return cap(b.args) > maxSpareArgs }

func (b *batch) isFull() bool {
	return len(b.requests) > maxBatchRequests || len(b.keys) >= maxBatchKeys
}

// add makes a request of the arguments that were appended since the last.
func (b *batch) add(server *command.Server, db, size int) {
	args := b.args[b.requests[len(b.requests)-1].argsEnd:]
	if len(args) == 0 {
		return
	}
	spec, firstKey := server.Commands.Resolve(args), len(b.keys)
	if spec != nil {
		for i := range spec.Keys {
			first, end, _ := spec.Keys[i].Locate(args)
			for at := first; at < end; at += spec.Keys[i].Step {
				b.keys = append(b.keys, server.Keyspace.Key(args[at]))
			}
		}
		b.ahead.Add(db, b.keys[firstKey:], spec.MemberOf(args))
	}
	b.requests = append(b.requests, request{spec, int32(len(b.args)), int32(len(b.keys)), int32(b.ahead.Len()), size})
}

// prefetch keeps the loading of keys ahead of the next request.
func (b *batch) prefetch() { b.ahead.Advance(int(b.requests[b.next].aheadEnd)) }

// pop loads the next request into a call, and returns its size.
func (b *batch) pop(call *command.Call) int {
	previous, r := &b.requests[b.next-1], &b.requests[b.next]
	b.next++
	call.Spec, call.Args, call.Keys = r.spec, b.args[previous.argsEnd:r.argsEnd], b.keys[previous.keysEnd:r.keysEnd]
	return r.size
}
