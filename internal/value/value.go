// Package value is what the types of value are built on, and how the keyspace
// handles them without knowing them. The types are in the packages below it, and
// know nothing of RESP, locks or clients.
//
// A value lives in a [Cell] in one of two ways. A small one is packed bytes,
// which the keyspace stores as it does a string: up to 2 kB, in the key's own
// block. A large one is a root block that owns further blocks, each of bounded size
// but for single elements. So no step is proportional to a large value, and one
// can be saved piece by piece.
package value

import (
	"hash/maphash"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/table"
)

// A Kind names a type of value in three bits.
type Kind uint8

// The kinds.
const (
	String Kind = iota
	List
	Hash
	Set
	SortedSet
	Stream
	Bloom
	NumKinds
)

// String returns the name that TYPE gives the kind.
func (k Kind) String() string {
	return [NumKinds]string{"string", "list", "hash", "set", "zset", "stream", "MBbloom--"}[k]
}

// A Type is what the keyspace needs in order to handle the values of one kind.
type Type struct {
	Kind Kind
	// Encoding returns the name that Redis has for the way it would store the value.
	Encoding func(c *Cell) string

	// Format returns how the value is written in RDB.
	Format func(c *Cell, dialect rdb.Dialect) Format
	// Save writes a value that has no Root.
	Save func(c *Cell, e *Encoder, as rdb.Type)
	// SavesAll says that Save also takes one that has, and so spares it a Freeze if nothing can change it meanwhile.
	SavesAll bool
	// Sparse says that a value can be far longer when it is written than its Bytes.
	Sparse bool

	// These five are called only on a cell with a Root.

	// Freeze returns a writer of the value, in constant time. Unless the cell has an Image, it must run before any change.
	Freeze func(c *Cell, as rdb.Type) Writer
	// Bytes returns the memory that the root owns, without visiting the elements.
	Bytes func(c *Cell) int
	// Clone returns the root of a copy.
	Clone func(c *Cell) mem.Ref
	// Free frees the root and all that it owns. It may run in the background.
	Free func(c *Cell)
	// Relocate offers the root and all that it owns to a mover, in that one's loops. The cell has no Image.
	Relocate func(c *Cell, m *Mover)

	// Expire is for a type that sets Due. It removes about limit of the parts whose
	// deadline is before now, reports each, and sets Due to suit those that are left.
	Expire func(c *Cell, now clock.Time, limit int, expired func(part []byte))
	// ExpireCommand removes a part from a key, and is how its expiry is journalled.
	ExpireCommand string
}

// Limits are the settings that shape values.
type Limits struct {
	// The most elements in a packed value, and the longest.
	HashEntries, SetEntries, IntSetEntries, SortedSetEntries int
	HashValue, SortedSetValue                                int64
	SetValue                                                 int

	StreamNodeEntries int
	StreamNodeBytes   int64
	// What a new stream remembers for idempotent XADD: for how many seconds, and how many IDs of each producer.
	StreamIdempotenceSeconds, StreamIdempotenceEntries int

	HLLSparseBytes int64
}

// MaxPacked bounds a packed value in bytes, whatever the Limits say.
const MaxPacked = 128 << 10

// A Meter hears of long work before it is done.
type Meter interface{ Spend(bytes int) }

// ElementCost is about what a visit to one element of a large value costs, in bytes copied.
const ElementCost = 64

// An Env is what operations on values draw on. It serves one goroutine at a time.
type Env struct {
	Heap   *mem.Heap
	Mem    *mem.Cache
	Limits *Limits
	Seed   maphash.Seed // the same for all of a keyspace's values, so that their tables share one order
	Meter  Meter        // may be nil
	// Scratch is where each type may keep working memory from one command to the next.
	Scratch [NumKinds]any

	// Frozen are the open cells that have an Image, and Aside encodes what they keep.
	Frozen []*Cell
	Aside  *Encoder
}

// Spend announces work that is about to be done, in bytes copied or read, so
// that a long job can step aside. Borrowed slices stay valid.
func (e *Env) Spend(bytes int) {
	if e.Meter != nil {
		e.Meter.Spend(bytes)
	}
}

// HashOf returns the hash that a member has in any table.
func HashOf(seed maphash.Seed, member []byte) table.Hash {
	return table.Hash(maphash.Bytes(seed, member) >> (64 - table.HashBits))
}
