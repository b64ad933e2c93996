package cmsgpack

import (
	"math"

	"github.com/sorrel-db/sorrel/internal/lua"
	"github.com/sorrel-db/sorrel/internal/lua/number"
)

const maxPackDepth = 16

type packer struct {
	m   *lua.Machine
	out lua.Buffer
}

func pack(m *lua.Machine) int {
	switch {
	case m.NumArgs() == 0:
		m.ArgError(0, "MessagePack pack needs input.")
	case !m.HasRoom(m.NumArgs()):
		m.ArgError(0, "Too many arguments for MessagePack pack.")
	}
	p := packer{m, m.NewBuffer()}
	for _, v := range m.Args() {
		p.value(v, 0)
	}
	return m.Return(p.out.Finish())
}

func (p *packer) value(v lua.Value, depth int) {
	switch kind := v.Kind(); {
	case kind == lua.KindString:
		s, _ := v.ToString()
		p.text(s)
	case kind == lua.KindNumber:
		f, _ := v.ToNumber()
		p.number(f)
	case kind == lua.KindBool && v.Truthy():
		p.out.AddByte(tagTrue)
	case kind == lua.KindBool:
		p.out.AddByte(tagFalse)
	case kind == lua.KindTable && depth < maxPackDepth:
		p.table(v.Table(), depth+1)
	default:
		p.out.AddByte(tagNil)
	}
}

// tagged writes a tag and the last bytes of a word.
func (p *packer) tagged(tag byte, word uint64, bytes int) {
	out := p.out.Extend(1 + bytes)
	out[0] = tag
	for ; bytes > 0; bytes, word = bytes-1, word>>8 {
		out[bytes] = byte(word)
	}
}

// narrowest writes a word in the first form that holds a magnitude, of a family
// whose forms double in width from a tag of so many bytes.
func (p *packer) narrowest(tag byte, bytes int, word, magnitude uint64) {
	for magnitude>>(8*bytes) != 0 {
		tag, bytes = tag+1, 2*bytes
	}
	p.tagged(tag, word, bytes)
}

func (p *packer) number(f float64) {
	switch i := number.Int(f); {
	case float64(i) != f && float64(float32(f)) == f:
		p.tagged(tagFloat32, uint64(math.Float32bits(float32(f))), 4)
	case float64(i) != f:
		p.tagged(tagFloat64, math.Float64bits(f), 8)
	case i >= -32 && i < tagFixMap:
		p.out.AddByte(byte(i))
	case i > 0:
		p.narrowest(tagUint8, 1, uint64(i), uint64(i))
	default:
		p.narrowest(tagInt8, 1, uint64(i), uint64(^i)<<1)
	}
}

func (p *packer) text(s string) {
	if len(s) < tagNil-tagFixString {
		out := p.out.Extend(1 + len(s))
		out[0] = tagFixString + byte(copy(out[1:], s))
		return
	}
	p.narrowest(tagString8, 1, uint64(len(s)), uint64(len(s)))
	p.out.Add(s)
}

func (p *packer) count(fixTag, wideTag byte, n int) {
	if n < 16 {
		p.out.AddByte(fixTag + byte(n))
	} else {
		p.narrowest(wideTag, 2, uint64(n), uint64(n))
	}
}

// table writes an array if the keys are 1 to n, and otherwise a map.
func (p *packer) table(t *lua.Table, depth int) {
	entries := p.m.Count(t)
	if last, ok := p.m.LastIndex(t); ok && last == entries {
		p.count(tagFixArray, tagArray16, entries)
		for i := range entries {
			p.value(t.GetInt(i+1), depth)
		}
		return
	}
	p.count(tagFixMap, tagMap16, entries)
	for key, value, cursor := t.Entry(0); cursor != 0; key, value, cursor = t.Entry(cursor) {
		p.value(key, depth)
		p.value(value, depth)
	}
}
