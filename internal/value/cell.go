package value

import (
	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/value/packed"
)

// A Cell is one key's value for the length of a command. When the command ends
// the keyspace stores a cell that has Changed, or deletes its key if it IsEmpty.
type Cell struct {
	*Env
	// Packed is a small value. It may be changed in place, and resized by Splice.
	Packed []byte
	// Root is a large value, if it is not 0; Packed is then empty. If the block starts
	// with a table of members, the server prefetches the one that a command will need.
	// A type that empties a large value frees it, and sets Root to 0.
	Root mem.Ref
	// Due is no later than the deadline of any part of the value, or 0 if no part has one.
	Due clock.Time
	// Lapsed is set when a replica's client reads a large value: parts whose deadline is before it must not be shown.
	Lapsed clock.Time
	// Changed must be set by whatever changes the value. Splice sets it.
	Changed bool
	// Image is set while a snapshot has yet to write the large value as it was.
	Image *Image

	// Text is room for an element that is not stored as text, while a type lends it out.
	Text packed.Buffer
	// PairedText is the same for a second element that is lent with the first.
	PairedText packed.Buffer

	spare []byte // holds Packed once it has outgrown its block
}

// Reset makes the cell hold a value, and keeps its spare memory.
func (c *Cell) Reset(small []byte, root mem.Ref, due clock.Time) {
	c.Packed, c.Root, c.Due, c.Lapsed, c.Changed = small, root, due, 0, false
}

// IsEmpty reports whether there is no value.
func (c *Cell) IsEmpty() bool { return c.Root == 0 && len(c.Packed) == 0 }

// Splice replaces the remove bytes of Packed at an index by a gap of insert
// bytes, which it returns to be filled. Slices of the old Packed become invalid.
func (c *Cell) Splice(at, remove, insert int) []byte {
	c.Changed = true
	old := c.Packed
	size := len(old) - remove + insert
	if size > cap(old) {
		if size > cap(c.spare) {
			c.spare = make([]byte, 2*size)
		}
		c.Packed = c.spare
		copy(c.Packed, old[:at])
	} else if insert == remove {
		return old[at : at+insert]
	}
	c.Packed = c.Packed[:size]
	copy(c.Packed[at+insert:], old[at+remove:])
	return c.Packed[at : at+insert]
}
