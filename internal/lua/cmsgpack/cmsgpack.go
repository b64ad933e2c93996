// Package cmsgpack is the Lua library of that name, which converts between values
// and MessagePack. As in Redis, it knows neither the binary nor the extension types.
//
// Packing writes nil for a table inside 16 others, which is what ends a cycle.
// Unpacking keeps its unfinished tables on the machine's stack, so lua.MaxGoValues
// bounds their nesting at 3,999; and it never allocates for a count that the
// input merely claims.
package cmsgpack

import (
	"github.com/sorrel-db/sorrel/internal/lua"
	"github.com/sorrel-db/sorrel/internal/lua/stdlib"
)

// The first byte of a value. A wider form follows the one that is named.
const (
	tagFixMap      = 0x80
	tagFixArray    = 0x90
	tagFixString   = 0xa0
	tagNil         = 0xc0
	tagFalse       = 0xc2
	tagTrue        = 0xc3
	tagFloat32     = 0xca
	tagFloat64     = 0xcb
	tagUint8       = 0xcc // to 64 bits
	tagInt8        = 0xd0 // to 64 bits
	tagString8     = 0xd9 // to 32 bits
	tagArray16     = 0xdc // and 32 bits
	tagMap16       = 0xde // and 32 bits
	tagNegativeFix = 0xe0
)

// Open adds the global table cmsgpack to m.
func Open(m *lua.Machine) {
	library := m.NewTable(0, 0)
	stdlib.SetFuncs(m, library, []stdlib.Func{
		{Name: "pack", Run: pack},
		{Name: "unpack", Run: func(m *lua.Machine) int { return unpack(m, 0, 0) }},
		{Name: "unpack_one", Run: func(m *lua.Machine) int { return unpack(m, 1, stdlib.OptInt32(m, 2, 0)) }},
		{Name: "unpack_limit", Run: func(m *lua.Machine) int {
			return unpack(m, stdlib.CheckInt32(m, 2), stdlib.OptInt32(m, 3, 0))
		}},
	})
	m.RawSet(library, lua.String("_NAME"), lua.String("cmsgpack"))
	m.RawSet(library, lua.String("_VERSION"), lua.String("lua-cmsgpack 0.4.0"))
	m.RawSet(m.Globals(), lua.String("cmsgpack"), library.Value())
}
