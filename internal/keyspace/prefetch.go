package keyspace

import (
	"encoding/binary"

	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/table"
	"github.com/sorrel-db/sorrel/internal/value"
)

const (
	// prefetchedKeys is how many of one request's keys a Prefetcher takes. A
	// transaction that has more keeps ahead of its own lookups.
	prefetchedKeys = 32

	// How many keys ahead of execution each thing starts loading. A slot starts when its key is added.
	entryLead  = 24
	valueLead  = 12
	memberLead = 4

	cacheLine = 64
	// prefetchedBytes is how much of a value is asked for. The processor streams the rest unaided.
	prefetchedBytes = 5 * cacheLine
)

// A Prefetcher overlaps the cache misses of the requests in a batch. Each key
// leads through a chain of them: its slot, its entry, and the rest of its value
// or a member's slot and item. It follows all the chains a link at a time. It
// takes no lock, so all that it reads is a hint.
type Prefetcher struct {
	ks                       *Keyspace
	chains                   []chain
	entries, values, members int // how many chains have got that far
}

type chain struct {
	probe  table.Probe
	entry  mem.Ref
	member table.Hash // table.End if there is none
}

// Reset starts a batch.
func (p *Prefetcher) Reset(ks *Keyspace) { *p = Prefetcher{ks: ks, chains: p.chains[:0]} }

// Len returns how many keys have been added.
func (p *Prefetcher) Len() int { return len(p.chains) }

// Add takes a request's keys, and the member of the first that it names, if any.
func (p *Prefetcher) Add(db int, keys []Key, member []byte) {
	hash := table.End
	if member != nil {
		hash = value.HashOf(p.ks.seed, member)
	}
	for _, k := range keys[:min(len(keys), prefetchedKeys)] {
		p.chains = append(p.chains, chain{probe: p.ks.prefetchSlot(db, k), member: hash})
	}
}

func (ks *Keyspace) prefetchSlot(db int, k Key) table.Probe {
	d := ks.dbs[db].Load()
	if d == nil {
		return table.Probe{}
	}
	return d.parts[k.position().shard()].table.PrefetchSlot(ks.heap, k.position().hash())
}

// Advance prepares for the use of the first n keys.
func (p *Prefetcher) Advance(n int) {
	h, chains := p.ks.heap, p.chains
	for ; p.entries < min(len(chains), n+entryLead); p.entries++ {
		c := &chains[p.entries]
		c.entry = c.probe.PrefetchItem(h)
	}
	for ; p.values < min(len(chains), n+valueLead); p.values++ {
		chains[p.values].prefetchValue(h)
	}
	for ; p.members < min(len(chains), n+memberLead); p.members++ {
		if c := &chains[p.members]; c.member != table.End {
			c.probe.PrefetchItem(h)
		}
	}
}

// prefetchValue starts loading what lies beyond the entry's first bytes.
func (c *chain) prefetchValue(h *mem.Heap) {
	member := c.member
	c.member = table.End
	head := h.PeekBytes(c.entry, 0)
	if head == nil {
		return
	}
	t := traits(head[0])
	nameAt, nameLen, payloadLen := shapeOf(head[:])
	if t&external == 0 && !t.isCollection(rooted) {
		prefetchRange(h, c.entry, cacheLine, nameAt+nameLen+payloadLen)
		return
	}
	payload := h.PeekBytes(c.entry, nameAt+nameLen)
	if payload == nil {
		return
	}
	ref := mem.Ref(binary.LittleEndian.Uint64(payload[:]))
	switch {
	case t&external != 0:
		prefetchRange(h, ref, 0, prefetchedBytes)
	case member == table.End:
		h.Prefetch(ref, 0)
	default:
		c.probe, c.member = table.PrefetchSlotAt(h, ref, member), member
	}
}

func prefetchRange(h *mem.Heap, ref mem.Ref, from, to int) {
	to = min(to, prefetchedBytes)
	for ; from < to; from += cacheLine {
		h.Prefetch(ref, min(from, to-cacheLine))
	}
}

// lookAhead assumes that a transaction meets its keys in the order declared.
type lookAhead struct {
	next   int
	probes [prefetchedKeys / 2]table.Probe
}

func (l *lookAhead) restartLookAhead() { l.next = prefetchedKeys }

func (tx *Tx) prefetchNext() {
	if tx.next >= len(tx.Keys) {
		tx.next = 0
	}
	probe := &tx.probes[tx.next%len(tx.probes)]
	probe.PrefetchItem(tx.heap)
	*probe = tx.ks.prefetchSlot(tx.DB, tx.Keys[tx.next])
	tx.next++
}
