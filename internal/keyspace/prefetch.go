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

	// How many keys ahead of execution each thing starts loading. A slot starts when its key is added.
	entryLead  = 20
	valueLead  = 10
	memberLead = 2
	stride     = 4
	// rackLead is how many keys are added between two of the further links that a key has by slot.
	rackLead = 3

	cacheLine = 64
)

// A Prefetcher overlaps the cache misses of the requests in a batch. Each key
// leads through a chain of them: its slot, its entry, and the rest of its value
// or a member's slot and item. It follows all the chains a link at a time, without a lock.
type Prefetcher struct {
	ks                       *Keyspace
	chains                   []chain
	entries, values, members int // how many chains have got that far
	// By slot, there are too many parts and directories to stay in the cache, so a chain starts with those.
	links, slots int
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
func (p *Prefetcher) Reset(ks *Keyspace) { *p = Prefetcher{ks: ks, chains: p.chains[:0]} }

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
		if d.racks == nil {
			c.version = c.part.version.Load()
			c.probe = c.part.table.PrefetchSlot(p.ks.heap, c.hash)
		} else {
			mem.PrefetchValue(c.part)
			p.reachSlots(len(p.chains)-rackLead, len(p.chains)-2*rackLead)
		}
	}
}

// reachSlots takes some chains as far as their directories, and some to their slots.
func (p *Prefetcher) reachSlots(links, slots int) {
	for ; p.links < links; p.links++ {
		c := &p.chains[p.links]
		c.part.table.PrefetchLink(p.ks.heap, c.hash)
	}
	for ; p.slots < slots; p.slots++ {
		c := &p.chains[p.slots]
		c.version = c.part.version.Load()
		c.probe = c.part.table.PrefetchSlot(p.ks.heap, c.hash)
	}
}

// Advance prepares for the use of the first n keys. It moves in strides, since starting each loop has a cost.
func (p *Prefetcher) Advance(n int) {
	if p.members < min(len(p.chains), n+memberLead) {
		p.advance(n + stride)
	}
}

func (p *Prefetcher) advance(n int) {
	h := p.ks.heap
	if p.ks.BySlot() && p.slots < len(p.chains) {
		p.reachSlots(len(p.chains), len(p.chains))
	}
	due := func(done *int, lead int) []chain {
		from := *done
		*done = min(len(p.chains), n+lead)
		return p.chains[from:*done]
	}
	chains := due(&p.entries, entryLead)
	for i := range chains {
		c := &chains[i]
		var known bool
		if c.entry, known = c.probe.Item(); !known {
			c.part = nil
		}
		if c.head = h.Spot(c.entry, 0); c.head != 0 {
			c.head.Prefetch(0)
		}
	}
	chains = due(&p.values, valueLead)
	for i := range chains {
		if c := &chains[i]; c.head != 0 && !isTiny(c.head.Bytes()) {
			c.prefetchValue(h)
		} else {
			c.member = table.End
		}
	}
	chains = due(&p.members, memberLead)
	for i := range chains {
		if c := &chains[i]; c.member != table.End {
			c.probe.PrefetchItem(h)
		}
	}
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
func (c *chain) prefetchValue(h *mem.Heap) {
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
		h.Spot(ref, 0).PrefetchRange(0, int(binary.LittleEndian.Uint32(payload.Bytes()[refSize:])))
	case member == table.End:
		h.Prefetch(ref, 0)
	default:
		c.probe, c.member = table.PrefetchSlotAt(h, ref, member), member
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
