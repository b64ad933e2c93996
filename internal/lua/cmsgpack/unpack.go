package cmsgpack

import (
	"math"

	"github.com/sorrel-db/sorrel/internal/lua"
)

type unpacker struct {
	m    *lua.Machine
	rest string
}

// unpack returns the offset at which to go on, or -1 at the end, and up to limit
// values. With neither a limit nor an offset it returns all the values alone.
func unpack(m *lua.Machine, limit, offset int) int {
	input := m.CheckString(1)
	switch {
	case offset < 0 || limit < 0:
		// Redis shows the length where it names the limit.
		m.Raisef("Invalid request to unpack with offset of %d and limit of %d.", offset, len(input))
	case offset > len(input):
		m.Raisef("Start offset %d greater than input length %d.", offset, len(input))
	}
	if limit > 0 {
		m.Pop(m.NumArgs() - 1) // their room is for results
	}
	u, all, n := unpacker{m, input[offset:]}, limit == 0 && offset == 0, 0
	for ; u.rest != "" && (all || n < limit); n++ {
		u.push()
	}
	if all {
		return n
	}
	m.CheckRoom(1, "in function mp_unpack_full")
	if offset = len(input) - len(u.rest); u.rest == "" {
		offset = -1
	}
	m.Push(lua.Value{})
	results := m.Pushed(n + 1)
	copy(results[1:], results)
	results[0] = lua.Int(offset)
	return n + 1
}

func (u *unpacker) take(n int) string {
	if n > len(u.rest) {
		u.m.Raisef("Missing bytes in input.")
	}
	taken := u.rest[:n]
	u.rest = u.rest[n:]
	return taken
}

// word reads a big-endian number of 2^scale bytes.
func (u *unpacker) word(scale byte) uint64 {
	var word uint64
	for _, b := range []byte(u.take(1 << scale)) {
		word = word<<8 | uint64(b)
	}
	return word
}

// push reads one value on to the stack.
func (u *unpacker) push() {
	tag := u.take(1)[0]
	u.m.Step(1)
	u.m.CheckRoom(1, "too many return values at once; use unpack_one or unpack_limit instead.")
	switch {
	case tag&0xf0 == tagFixMap:
		u.pushMap(uint64(tag - tagFixMap))
	case tag&0xf0 == tagFixArray:
		u.pushArray(uint64(tag - tagFixArray))
	case tag&^1 == tagMap16:
		u.pushMap(u.word(1 + tag - tagMap16))
	case tag&^1 == tagArray16:
		u.pushArray(u.word(1 + tag - tagArray16))
	default:
		u.m.Push(u.scalar(tag))
	}
}

func (u *unpacker) scalar(tag byte) lua.Value {
	switch {
	case tag < tagFixMap || tag >= tagNegativeFix:
		return lua.Int(int(int8(tag)))
	case tag < tagNil:
		return u.m.NewString(u.take(int(tag - tagFixString)))
	case tag == tagNil:
		return lua.Value{}
	case tag == tagFalse || tag == tagTrue:
		return lua.Bool(tag == tagTrue)
	case tag == tagFloat32:
		return lua.Number(float64(math.Float32frombits(uint32(u.word(2)))))
	case tag == tagFloat64:
		return lua.Number(math.Float64frombits(u.word(3)))
	case tag&^3 == tagUint8: // from 2^63 it comes out negative, as in Redis
		return lua.Int(int(u.word(tag - tagUint8)))
	case tag&^3 == tagInt8:
		unused := 64 - 8<<(tag-tagInt8)
		return lua.Int(int(u.word(tag-tagInt8)) << unused >> unused)
	case tag >= tagString8:
		return u.m.NewString(u.take(int(u.word(tag - tagString8))))
	}
	u.m.Raisef("Bad data format in input.")
	return lua.Value{}
}

func (u *unpacker) pushArray(n uint64) {
	t := u.m.NewTable(0, 0)
	u.m.Push(t.Value())
	u.m.CheckRoom(1, "in function mp_decode_to_lua_array")
	for i := range int(n) {
		index := lua.Int(i + 1)
		u.m.Push(index) // Redis's limit on nesting counts it
		u.push()
		u.m.RawSet(t, index, u.m.Pushed(1)[0])
		u.m.Pop(2)
	}
}

func (u *unpacker) pushMap(n uint64) {
	record := u.m.PushRecord()
	for range n {
		if u.rest != "" && u.rest[0]&0xe0 == tagFixString {
			u.m.Push(u.m.NewName(u.take(int(u.take(1)[0] - tagFixString))))
		} else {
			u.push()
		}
		u.push()
		record.Add()
	}
	record.Finish()
}
