package lua

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/sorrel-db/sorrel/internal/lua/number"
)

// Kind is the type of a Value.
type Kind uint8

// The types of Lua 5.1.
const (
	KindNil Kind = iota
	KindBool
	KindNumber
	KindString
	KindTable
	KindFunction
	KindUserdata
	KindCoroutine
	kindCell // a variable that closures share; scripts never see one
)

// String returns the name that Lua's type function gives.
func (k Kind) String() string {
	return [...]string{"nil", "boolean", "number", "string", "table", "function", "userdata", "thread", "cell"}[k]
}

// Value is any Lua value, in two words. The zero Value is nil. Compare values
// with RawEqual, not ==. Tables, functions and coroutines belong to the machine
// that made them; the other kinds may be shared.
type Value struct {
	// p is numberTag for a number, nil for nil and false, and otherwise the
	// object or the string's bytes.
	p unsafe.Pointer
	// n is a number's bits. Otherwise its top 4 bits are the Kind; a string has
	// its length in the low 32, and between them its hash or 0 if not yet known.
	n uint64
}

const (
	kindShift = 60
	hashShift = 32
	hashMask  = 1<<(kindShift-hashShift) - 1

	boolBits     = uint64(KindBool) << kindShift
	stringBits   = uint64(KindString) << kindShift
	tableBits    = uint64(KindTable) << kindShift
	functionBits = uint64(KindFunction) << kindShift
)

// Only the addresses of these matter.
var numberMark, presentMark byte

func numberTag() unsafe.Pointer { return unsafe.Pointer(&numberMark) }

// Bool returns true or false.
func Bool(b bool) Value {
	if b {
		return Value{unsafe.Pointer(&presentMark), boolBits}
	}
	return Value{nil, boolBits}
}

// Number returns a number.
func Number(f float64) Value { return Value{numberTag(), math.Float64bits(f)} }

// Int returns i as a number.
func Int(i int) Value { return Number(float64(i)) }

// String returns s, which must be shorter than 4 GiB, without copying it or
// counting it as allocated. It suits constants; see also Machine.NewString.
func String(s string) Value {
	if s == "" {
		return Value{unsafe.Pointer(&presentMark), stringBits}
	}
	return Value{unsafe.Pointer(unsafe.StringData(s)), stringBits | uint64(len(s))}
}

// Key is String for a string that will often index tables: it is hashed once.
func Key(s string) Value { return String(s).hashed() }

// Alias is String for bytes, which must not change while any script can reach the result. The machine
// and its libraries remember only copies from one Run to the next, but an Error may refer to them.
func Alias(b []byte) Value { return String(unsafe.String(unsafe.SliceData(b), len(b))) }

// Userdata returns a light userdata. Those with the same id are equal.
func Userdata(id uint32) Value {
	return Value{unsafe.Pointer(&presentMark), uint64(KindUserdata)<<kindShift | uint64(id)}
}

func object[T any](kind Kind, p *T) Value {
	return Value{unsafe.Pointer(p), uint64(kind) << kindShift}
}

// Kind returns the type of v.
func (v Value) Kind() Kind {
	if v.isNumber() {
		return KindNumber
	}
	return Kind(v.n >> kindShift)
}

// IsNil reports whether v is nil.
func (v Value) IsNil() bool { return v.p == nil && v.n == 0 }

// Truthy reports whether v is neither nil nor false.
func (v Value) Truthy() bool { return v.p != nil }

func (v Value) isNumber() bool   { return v.p == numberTag() }
func (v Value) isString() bool   { return v.n>>kindShift == uint64(KindString) && !v.isNumber() }
func (v Value) isTable() bool    { return v.n == tableBits && !v.isNumber() }
func (v Value) isFunction() bool { return v.n == functionBits && !v.isNumber() }

// isShortString reports whether v is a string too short for its handling to count as a step.
func (v Value) isShortString() bool { return v.isString() && uint32(v.n) < bytesPerStep }

// These assume the kind.
func (v Value) float() float64      { return math.Float64frombits(v.n) }
func (v Value) str() string         { return unsafe.String((*byte)(v.p), uint32(v.n)) }
func (v Value) table() *Table       { return (*Table)(v.p) }
func (v Value) function() *function { return (*function)(v.p) }
func (v Value) cell() *cell         { return (*cell)(v.p) }

// setFloat spares the collector's write barrier when v is a number already.
func (v *Value) setFloat(f float64) {
	v.n = math.Float64bits(f)
	if !v.isNumber() {
		v.p = numberTag()
	}
}

// Table returns the table that v is, or nil.
func (v Value) Table() *Table {
	if v.isTable() {
		return v.table()
	}
	return nil
}

// Coroutine returns the coroutine that v is, or nil.
func (v Value) Coroutine() *Coroutine {
	if v.Kind() == KindCoroutine {
		return (*Coroutine)(v.p)
	}
	return nil
}

// IsLuaFunction reports whether v is a function written in Lua.
func (v Value) IsLuaFunction() bool { return v.isFunction() && v.function().proto != nil }

// ToNumber returns a number, or the number that a string spells.
func (v Value) ToNumber() (float64, bool) {
	switch {
	case v.isNumber():
		return v.float(), true
	case v.isString():
		return number.Parse(v.str())
	}
	return 0, false
}

// ToString returns a string, or a number's 14 significant digits.
func (v Value) ToString() (string, bool) {
	switch {
	case v.isString():
		return v.str(), true
	case v.isNumber():
		return string(number.Append(make([]byte, 0, 32), v.float())), true
	}
	return "", false
}

// Bytes returns the bytes of a string, which must not be changed, or else nil.
func (v Value) Bytes() []byte {
	if !v.isString() {
		return nil
	}
	return unsafe.Slice((*byte)(v.p), uint32(v.n))
}

// String renders v as tostring does when there is no metamethod.
func (v Value) String() string {
	switch kind := v.Kind(); kind {
	case KindNil:
		return "nil"
	case KindBool:
		return fmt.Sprint(v.Truthy())
	case KindNumber, KindString:
		s, _ := v.ToString()
		return s
	case KindUserdata:
		if uint32(v.n) == 0 {
			return "userdata: (nil)"
		}
		return fmt.Sprintf("userdata: %#x", uint32(v.n))
	default:
		return fmt.Sprintf("%s: %p", kind, v.p)
	}
}

// RawEqual reports whether a and b are equal, without metamethods.
func RawEqual(a, b Value) bool {
	switch {
	case a.isNumber():
		return b.isNumber() && a.float() == b.float()
	case a.isString():
		return b.isString() && a.str() == b.str()
	}
	return a == b
}

func (v Value) hash() uint32 { return uint32(v.n>>hashShift) & hashMask }

// asKey returns v ready for several lookups: hashed, if it is a string.
func (v Value) asKey() Value {
	if v.isString() {
		return v.hashed()
	}
	return v
}

// hashed returns the string v with its hash filled in. The hash decides the order
// of pairs, so it has to be Redis's: shift-add-xor from the last byte to the
// first, seeded with the length.
func (v Value) hashed() Value {
	if v.hash() != 0 {
		return v
	}
	s := v.str()
	h := uint32(len(s))
	for i := len(s) - 1; i >= 0; i-- {
		h ^= h<<5 + h>>2 + uint32(s[i])
	}
	v.n |= uint64(h&hashMask) << hashShift
	return v
}
