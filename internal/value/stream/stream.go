// Package stream is an append-only log of entries, with the groups that consume it.
//
// Entries are packed into pages, which a tree finds by their first ID. A page holds
// just the entries that one of Redis's nodes would, since approximate trimming shows
// where nodes end. Within a page IDs are differences, and field names are stored
// once: an entry costs about 4 bytes and 1 for each value, beyond the values.
//
// The same tree orders groups and consumers by name, pending entries by ID and by
// time of delivery (about 100 bytes each in all), and the records of idempotent
// adds. Every block is owned from one place, and is bounded but for one long entry or name.
//
// A stream always has a root, and so outlives its entries. A packed form for
// short streams was turned down: it would save about 150 bytes of a value that
// Redis spends 4 kB on, and would double every operation.
//
// Counts of duplicates and the times at which consumers were seen are statistics.
// They move without the cell's having Changed.
package stream

import (
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/value"
)

// History is what a stream remembers of entries, whether or not it still has them.
type History struct {
	LastID     ID    // new entries must come after it
	MaxDeleted ID    // the greatest that was deleted, trimming aside
	Added      int64 // how many there have ever been
}

type root struct {
	history History
	firstID ID // of the first entry, or zero
	len     int64
	bytes   int
	pages   tree // by the ID of the first entry that each had
	groups  names[group]
	memory  idempotence
}

// A Stream is a view of a cell, for as long as the cell is open.
type Stream struct {
	cell *value.Cell
	root *root
}

// Open returns a cell's stream. If the cell is empty, the stream does not exist.
func Open(c *value.Cell) Stream {
	if c.Root == 0 {
		return Stream{cell: c}
	}
	return Stream{c, mem.At[root](c.Heap, c.Root)}
}

// Exists reports whether there is a stream. If not, only Create and Group may be called.
func (s Stream) Exists() bool { return s.root != nil }

// Create returns the stream, which it makes if it does not exist.
func (s Stream) Create() Stream {
	if !s.Exists() {
		s.cell.Root, s.root = mem.New[root](s.cell.Mem)
		s.root.pages.width = linkWords
		s.root.memory.byAge.width = linkWords
		s.root.memory.window = Window{s.cell.Limits.StreamIdempotenceSeconds, s.cell.Limits.StreamIdempotenceEntries}
		s.cell.Changed = true
	}
	return s
}

// Len returns the number of entries.
func (s Stream) Len() int64 { return s.root.len }

// FirstID returns the ID of the first entry, or the zero ID.
func (s Stream) FirstID() ID { return s.root.firstID }

// History returns what the stream remembers of its entries.
func (s Stream) History() History { return s.root.history }

// SetHistory replaces the history by one that allows for the entries that there are.
func (s Stream) SetHistory(h History) {
	s.purgeAfter(h.LastID)
	s.root.history, s.cell.Changed = h, true
}

// Pages returns the number of pages.
func (s Stream) Pages() int { return s.root.pages.len }

func (s Stream) alloc(size int) mem.Ref {
	ref := s.cell.Mem.Alloc(size)
	s.cell.Fresh(ref)
	s.root.bytes += mem.BlockSize(size)
	return ref
}

func (s Stream) free(ref mem.Ref, size int) {
	s.cell.Mem.Free(s.cell.Reach(ref, size), size)
	s.root.bytes -= mem.BlockSize(size)
}

// Type returns the description of streams for the keyspace.
func Type() *value.Type {
	return &value.Type{
		Kind:     value.Stream,
		Encoding: func(*value.Cell) string { return "stream" },
		Bytes:    func(c *value.Cell) int { return mem.SizeOf[root]() + Open(c).root.bytes },
		Clone:    clone,
		Format:   savedAs,
		Save:     save,
		SavesAll: true,
		Freeze:   freeze,
		Relocate: relocate,
		Free:     free,
		Expire:   expire,
	}
}

func clone(c *value.Cell) mem.Ref {
	from, to := Open(c), Open(&value.Cell{Env: c.Env}).Create()
	to.root.history, to.root.firstID, to.root.len = from.root.history, from.root.firstID, from.root.len
	from.copyReceipts(to)
	from.root.pages.each(from, func(r record) {
		p := from.page(r)
		c.Spend(len(p.block))
		ref := to.alloc(len(p.block))
		copy(c.Heap.Bytes(ref, len(p.block)), p.block)
		to.root.pages.insert(to, key{id: r.id()}).setLink(ref)
	})
	from.EachGroup(func(g Group) { g.copyTo(to) })
	return to.cell.Root
}

func free(c *value.Cell) {
	s := Open(c)
	pages := mem.Chute{Cache: c.Mem}
	s.root.pages.each(s, func(r record) { pages.Add(r.link()) })
	pages.Flush()
	s.root.pages.clear(s)
	s.root.groups.clear(s, func(g *group) { g.release(s) })
	s.forgetAll()
	mem.Delete[root](c.Mem, c.Root)
}
