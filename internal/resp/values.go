package resp

import (
	"slices"
	"unsafe"

	"github.com/sorrel-db/sorrel/internal/buffer"
)

// A Kind is a type of reply.
type Kind uint8

// The kinds. Those from KindBool on occur only in RESP3.
const (
	KindBulk Kind = iota
	KindInt
	KindNull
	KindStatus
	KindError
	KindArray
	KindBool
	KindDouble
	KindVerbatim
	KindMap
	KindSet
	// Only a [Reply] has the rest.
	KindBigNumber
	KindPush
)

// A Value is a reply, or the start of one that is made of the Values that follow.
type Value struct {
	Kind Kind
	N    int64 // an integer, a truth as 1 or 0, the number of elements or pairs, or the whole length of a clipped string
	Text string
}

// Values takes replies from a [Writer] as they are, for a reader in the same process.
type Values struct {
	List []Value
	// Clip, unless 0, is how many bytes of a bulk string are kept.
	Clip int
	room int // the bytes that it may still take; negative once it has dropped any

	borrowed   []buffer.Chunk
	borrowable int // bytes
}

// maxSpareValues is the most Values that a list keeps room for after use.
const maxSpareValues = 1024

// Reset empties the list, and lets it take up to limit bytes.
func (v *Values) Reset(limit int) {
	if clear(v.List); cap(v.List) > maxSpareValues {
		v.List = nil
	}
	v.List, v.room = v.List[:0], limit
}

// Overflowed reports whether the list is incomplete, because it reached its limit.
func (v *Values) Overflowed() bool { return v.room < 0 }

// Borrow lets texts refer to up to so many bytes that were written as chunks. They last until GiveBack, across any Reset.
func (v *Values) Borrow(limit int) { v.borrowable = limit }

// GiveBack ends borrowing.
func (v *Values) GiveBack(pool *buffer.Pool) {
	for i := range v.borrowed {
		pool.Put(&v.borrowed[i])
	}
	v.borrowed, v.borrowable = v.borrowed[:0], 0
}

// addChunk reports whether it has taken the chunk over. If not, it has added a copy.
func (v *Values) addChunk(c buffer.Chunk) bool {
	if len(c.Bytes) >= v.borrowable {
		v.addBytes(KindBulk, c.Bytes)
		return false
	}
	v.borrowed, v.borrowable = append(v.borrowed, c), v.borrowable-len(c.Bytes)
	v.add(Value{Kind: KindBulk, Text: unsafe.String(unsafe.SliceData(c.Bytes), len(c.Bytes))})
	return true
}

func (v *Values) admit(text int) bool {
	v.room -= text + int(unsafe.Sizeof(Value{}))
	return v.room >= 0
}

func (v *Values) add(value Value) {
	if v.admit(len(value.Text)) {
		v.List = append(v.List, value)
	}
}

func (v *Values) addBytes(kind Kind, text []byte) {
	var whole int64
	if v.Clip > 0 && len(text) > v.Clip && kind == KindBulk {
		text, whole = text[:v.Clip], int64(len(text))
	}
	if v.admit(len(text)) {
		v.List = append(v.List, Value{Kind: kind, N: whole, Text: string(text)})
	}
}

func (v *Values) insert(at Mark, value Value) {
	if v.admit(len(value.Text)) {
		v.List = slices.Insert(v.List, int(at), value)
	}
}
