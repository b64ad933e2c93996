package keyspace

import (
	"encoding/binary"
	"slices"

	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/table"
	"github.com/sorrel-db/sorrel/internal/value"
)

const (
	// prefetchedKeys is how many of one request's keys a Prefetcher takes. A
	// transaction that has more keeps ahead of its own lookups.
	prefetchedKeys = 32

	// How many keys ahead of execution each thing starts loading. All the slots start at once.
	entryLead  = 16
	valueLead  = 10
	memberLead = 2
	stride     = 4
	// entryStride is how many entries make a volley.
	entryStride = 16

	cacheLine = 64
)

// A Prefetcher overlaps the cache misses of the requests in a batch. Each key
// leads through a chain of them: its slot, its entry, and the rest of its value
// or a member's slot and item. It follows all the chains a link at a time, without a lock.
type Prefetcher struct {
	ks                              *Keyspace
	chains                          []chain
	slots, entries, values, members int // how many chains have got that far
	volley                          mem.Volley
}

// A chain is the look-ahead for one key. If its part has the same version once
// it is locked, nothing that the chain read was stale, and the lookup need not be repeated.
type chain struct {
	part    *part
	version uint64
	probe   table.Probe
	entry   mem.Ref
	head    mem.Spot
	hash    table.Hash
	member  table.Hash // table.End if there is none
}

// Reset starts a batch.
func (p *Prefetcher) Reset(ks *Keyspace) {
	p.ks, p.chains = ks, p.chains[:0]
	p.slots, p.entries, p.values, p.members = 0, 0, 0, 0
}

// Len returns how many keys have been added.
func (p *Prefetcher) Len() int { return len(p.chains) }

// Add takes a request's keys, and the member of them that it names, if any.
func (p *Prefetcher) Add(db int, keys []Key, member []byte) {
	d := p.ks.dbs[db].Load()
	if d == nil {
		return
	}
	memberHash := table.End
	if member != nil {
		memberHash = value.HashOf(p.ks.seed, member)
	}
	for i := range min(len(keys), prefetchedKeys) {
		if len(p.chains) == cap(p.chains) {
			p.chains = slices.Grow(p.chains, 1)
		}
		p.chains = p.chains[:len(p.chains)+1]
		c, pos := &p.chains[len(p.chains)-1], keys[i].position()
		c.part, c.hash, c.member = d.part(pos), pos.hash(), memberHash
		mem.PrefetchValue(&p.ks.shards[pos.shard()])
		if d.racks != nil { // then there are too many parts to stay in the cache
			mem.PrefetchValue(c.part)
		}
	}
}

// Lead adds the next link of the first chains to a volley, which the caller fires before it calls again.
// So several Prefetchers can share one. It reports whether there is a further link.
func (p *Prefetcher) Lead(v *mem.Volley) bool {
	switch {
	case p.slots < len(p.chains):
		p.reachSlots(v)
	case p.entries == 0 && len(p.chains) > 0:
		p.reachEntries(v, entryLead+entryStride)
	default:
		p.Advance(0)
		return false
	}
	return true
}

// Advance prepares for the use of the first n keys. It moves in strides, since starting each loop has a cost.
func (p *Prefetcher) Advance(n int) {
	if p.members < min(len(p.chains), n+memberLead) {
		p.advance(n + stride)
	}
}

// due returns the chains before an end that a count does not include yet, and counts them.
func (p *Prefetcher) due(count *int, end int) []chain {
	from := *count
	*count = max(from, min(len(p.chains), end))
	return p.chains[from:*count]
}

func (p *Prefetcher) reachSlots(v *mem.Volley) {
	h, chains := p.ks.heap, p.due(&p.slots, len(p.chains))
	for i := range chains {
		c := &chains[i]
		c.version = c.part.version.Load()
		c.probe = c.part.table.Probe(h, c.hash)
		v.Add(c.probe.Slots())
	}
}

func (p *Prefetcher) reachEntries(v *mem.Volley, end int) {
	h, chains := p.ks.heap, p.due(&p.entries, end)
	for i := range chains {
		c := &chains[i]
		var known bool
		if c.entry, known = c.probe.Item(); !known {
			c.part = nil
		}
		c.head = h.Spot(c.entry, 0)
		v.Add(c.head)
	}
}

func (p *Prefetcher) advance(n int) {
	h, v := p.ks.heap, &p.volley
	if p.slots < len(p.chains) {
		p.reachSlots(v)
		v.Fire()
	}
	if p.entries < min(len(p.chains), n+entryLead) {
		p.reachEntries(v, n+entryLead+entryStride)
		v.Fire()
	}
	chains := p.due(&p.values, n+valueLead)
	for i := range chains {
		if c := &chains[i]; c.head != 0 && !isTiny(c.head.Bytes()) {
			c.prefetchValue(h, v)
		} else {
			c.member = table.End
		}
	}
	v.Fire()
	chains = p.due(&p.members, n+memberLead)
	for i := range chains {
		if c := &chains[i]; c.member != table.End {
			item, _ := c.probe.Item()
			v.Add(h.Spot(item, 0))
		}
	}
	v.Fire()
}

// Hint gives a transaction what was learnt about the keys from one up to another, once Advance has passed them.
func (p *Prefetcher) Hint(tx *Tx, from, to int) { tx.hints = p.chains[from:to] }

// hinted returns the first entry with a hash in a part that is locked, or 0, if the next hint knows it.
func (tx *Tx) hinted(p *part, hash table.Hash) (mem.Ref, bool) {
	if len(tx.hints) == 0 || tx.hints[0].hash != hash {
		return 0, false
	}
	c := &tx.hints[0]
	tx.hints = tx.hints[1:]
	return c.entry, c.part == p && c.version == p.version.Load()
}

// isTiny reports whether all of a key's value is in the first bytes of its entry.
func isTiny(head *[16]byte) bool {
	return traits(head[0])&(wide|external|rooted) == 0 && int(head[4])+int(head[5]) <= cacheLine-shortHeader-deadlineSize
}

// prefetchValue starts loading what lies beyond the entry's first bytes.
func (c *chain) prefetchValue(h *mem.Heap, v *mem.Volley) {
	member, head := c.member, c.head.Bytes()
	c.member = table.End
	t := traits(head[0])
	nameAt, nameLen, payloadLen := shapeOf(head[:])
	if t&external == 0 && !t.isCollection(rooted) {
		c.head.PrefetchRange(cacheLine, nameAt+nameLen+payloadLen)
		return
	}
	payload := h.Spot(c.entry, nameAt+nameLen)
	if payload == 0 {
		return
	}
	ref := mem.Ref(binary.LittleEndian.Uint64(payload.Bytes()[:]))
	switch {
	case t&external != 0:
		if size := int(binary.LittleEndian.Uint32(payload.Bytes()[refSize:])); size < mem.MinLoan {
			h.Spot(ref, 0).PrefetchRange(0, size)
		} else {
			v.AddPages(h.Spot(ref, 0), size) // it will not be read until it is sent
		}
	case member == table.End:
		v.Add(h.Spot(ref, 0))
	default:
		c.probe, c.member = table.ProbeAt(h, ref, member), member
		v.Add(c.probe.Slots())
	}
}

// lookAhead assumes that a transaction meets its keys in the order declared.
type lookAhead struct {
	hints  []chain
	ahead  []Key // nil unless they are more than a Prefetcher takes
	next   int
	probes [prefetchedKeys / 2]table.Probe
}

func (l *lookAhead) lookAheadTo(keys []Key) {
	if len(keys) > prefetchedKeys {
		l.ahead, l.next = keys, prefetchedKeys
	}
}

func (tx *Tx) prefetchNext() {
	if tx.next >= len(tx.ahead) {
		tx.next = 0
	}
	probe := &tx.probes[tx.next%len(tx.probes)]
	probe.PrefetchItem(tx.heap)
	if d, pos := tx.ks.dbs[tx.DB].Load(), tx.ahead[tx.next].position(); d != nil {
		*probe = d.part(pos).table.PrefetchSlot(tx.heap, pos.hash())
	}
	tx.next++
}
