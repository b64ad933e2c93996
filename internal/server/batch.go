package server

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
)

const (
	maxBatchRequests = 64
	maxBatchKeys     = 128
	// maxBatchArgs keeps a batch of long requests in the cache, and within the room that is kept for it.
	maxBatchArgs = 1024
	// maxSpareArgs is the most arguments that a batch keeps room for after use.
	maxSpareArgs = 4096
)

// A batch is the requests that were parsed ahead of their execution. Cache
// misses are most of a simple command's cost, and this is what lets them overlap.
type batch struct {
	requests [maxBatchRequests]request
	count    int
	next     int // the first request that has not run
	args     [][]byte
	keys     []keyspace.Key
	ahead    keyspace.Prefetcher
}

type request struct {
	keyspace.Request
	spec              *command.Spec // nil if it is to be refused
	size              int
	aheadAt, aheadEnd int
}

func (b *batch) reset(ks *keyspace.Keyspace) {
	b.count, b.next, b.args, b.keys = 0, 0, b.args[:0], b.keys[:0]
	b.ahead.Reset(ks)
}

func (b *batch) isDone() bool    { return b.next == b.count }
func (b *batch) isBloated() bool { return cap(b.args) > maxSpareArgs }

func (b *batch) isFull() bool {
	return b.count == len(b.requests) || len(b.keys) >= maxBatchKeys || len(b.args) >= maxBatchArgs
}

// add makes a request of its arguments, of which there is at least one.
func (b *batch) add(server *command.Server, db int, args [][]byte, size int) {
	r := &b.requests[b.count]
	b.count++
	r.Args, r.size, r.aheadAt, r.aheadEnd = args, size, b.ahead.Len(), b.ahead.Len()
	if r.spec = server.Commands.Resolve(args); r.spec == nil {
		return
	}
	firstKey := len(b.keys)
	if at := r.spec.SoleKey(); at > 0 {
		b.keys = append(b.keys, server.Keyspace.Key(r.Args[at]))
	} else {
		b.keys = r.spec.AppendKeys(b.keys, server.Keyspace, args)
	}
	r.Keys, r.Writes = b.keys[firstKey:], r.spec.Writes()
	b.ahead.Add(db, r.Keys, r.spec.MemberOf(r.Args))
	r.aheadEnd = b.ahead.Len()
}

func (b *batch) pop() *request {
	b.ahead.Advance(b.requests[b.next].aheadEnd)
	b.next++
	return &b.requests[b.next-1]
}
