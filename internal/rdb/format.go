// Package rdb is Redis's snapshot format, which DUMP shares. It knows nothing of keys or values as Sorrel keeps them.
//
// A file is a header, then records, each of which opens with an [Opcode] or with
// the [Type] of a key, and last a checksum. A DUMP payload is a type, a value and a footer.
//
// Encoders append to the caller's slice and cannot fail. A [Reader] streams, and
// trusts no length: its memory grows only with the bytes that really arrive.
package rdb

import "fmt"

// A Dialect is one of the two lines into which the format parts after version 11.
type Dialect uint8

// The dialects.
const (
	Redis Dialect = iota
	Valkey
)

// A Version is the number in a file's header or a payload's footer.
type Version uint16

// The versions from the one that both dialects share.
const (
	Version11 Version = 11 // Redis 7.2, and every Valkey
	Version12 Version = 12 // Redis 7.4: deadlines of hash fields
	Version13 Version = 13 // Redis 8.6: idempotent XADD
	Version14 Version = 14 // Redis 8.8: XNACK
	Version80 Version = 80 // Valkey 9: deadlines of hash fields
)

// Dialect returns the line that a version belongs to. Valkey reads Redis's up to [Version11].
func (v Version) Dialect() Dialect {
	if v >= Version80 {
		return Valkey
	}
	return Redis
}

func (v Version) isKnown() bool { return v <= Version14 || v == Version80 }

// A Type says how a key's value is encoded.
type Type byte

// The types that both dialects have.
const (
	TypeString         Type = 0
	TypeList           Type = 1
	TypeSet            Type = 2
	TypeZSet           Type = 3 // scores as text
	TypeHash           Type = 4
	TypeZSet2          Type = 5 // scores in binary
	TypeModulePreGA    Type = 6
	TypeModule         Type = 7
	TypeHashZipmap     Type = 9
	TypeListZiplist    Type = 10
	TypeSetIntset      Type = 11
	TypeZSetZiplist    Type = 12
	TypeHashZiplist    Type = 13
	TypeListQuicklist  Type = 14 // of ziplists
	TypeStream         Type = 15
	TypeHashListpack   Type = 16
	TypeZSetListpack   Type = 17
	TypeListQuicklist2 Type = 18 // of listpacks and plain elements
	TypeStream2        Type = 19 // adds the counters behind a group's lag
	TypeSetListpack    Type = 20
	TypeStream3        Type = 21 // adds when each consumer was last active
)

// The types that only Redis has.
const (
	TypeHashTTLPreGA         Type = 22
	TypeHashListpackTTLPreGA Type = 23
	TypeHashTTL              Type = 24 // from Version12
	TypeHashListpackTTL      Type = 25 // from Version12
	TypeStream4              Type = 26 // from Version13: adds the state of idempotent XADD
	TypeStream5              Type = 27 // from Version14: adds the entries released by XNACK
	TypeArray                Type = 28 // from Version14
)

// TypeValkeyHashTTL is Valkey's hash with deadlines, from [Version80]. Redis gives its number another meaning.
const TypeValkeyHashTTL Type = 22

// What a node of a [TypeListQuicklist2] holds.
const (
	NodePlain  = 1 // one element
	NodePacked = 2 // a listpack
)

// An Opcode opens a record that is not a key.
type Opcode byte

// The opcodes.
const (
	OpKeyMeta       Opcode = 243 // Redis: what modules have attached to the next key
	OpSlotImport    Opcode = 243 // Valkey: slots on their way to this node
	OpSlotInfo      Opcode = 244
	OpFunction      Opcode = 245
	OpFunctionPreGA Opcode = 246
	OpModuleAux     Opcode = 247
	OpIdle          Opcode = 248
	OpFreq          Opcode = 249
	OpAux           Opcode = 250
	OpResizeDB      Opcode = 251
	OpExpiryMillis  Opcode = 252
	OpExpirySeconds Opcode = 253
	OpSelectDB      Opcode = 254
	OpEOF           Opcode = 255
)

// HeaderSize is the length of a file's header.
const HeaderSize = 9

// AppendHeader opens a file.
func AppendHeader(dst []byte, v Version) []byte {
	if v.Dialect() == Valkey {
		return fmt.Appendf(dst, "VALKEY%03d", v)
	}
	return fmt.Appendf(dst, "REDIS%04d", v)
}
