package rdb

import "strings"

// A ModuleID opens a [TypeModule] value, as a length. It packs the nine letters of a type's name, and a version.
type ModuleID uint64

const (
	moduleLetters     = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
	moduleVersionBits = 10
)

// NewModuleID takes a name of nine letters, digits, hyphens and underscores.
func NewModuleID(name string, version int) ModuleID {
	var id ModuleID
	for _, letter := range name {
		id = id<<6 | ModuleID(strings.IndexRune(moduleLetters, letter))
	}
	return id<<moduleVersionBits | ModuleID(version)
}

// Name returns what TYPE calls the module's values.
func (id ModuleID) Name() string {
	var name [9]byte
	for i := range name {
		name[i] = moduleLetters[id>>(58-6*i)&63]
	}
	return string(name[:])
}

// Version returns that of the module's own encoding.
func (id ModuleID) Version() int { return int(id % (1 << moduleVersionBits)) }

// What comes before each field of a module's value.
const (
	moduleEnd = iota
	moduleInt
	moduleUint
	moduleFloat
	moduleDouble
	moduleString
)

// AppendModuleUint appends a field of a module's value.
func AppendModuleUint(dst []byte, n uint64) []byte { return AppendLength(append(dst, moduleUint), n) }

// AppendModuleDouble appends a field of a module's value.
func AppendModuleDouble(dst []byte, f float64) []byte {
	return AppendDouble(append(dst, moduleDouble), f)
}

// AppendModuleStringTag opens a field of a module's value, which a string in any form completes.
func AppendModuleStringTag(dst []byte) []byte { return append(dst, moduleString) }

// AppendModuleEnd closes a module's value.
func AppendModuleEnd(dst []byte) []byte { return append(dst, moduleEnd) }

// maxModuleString is the size of the largest Bloom filter.
const maxModuleString = 4 << 30

func (d *Decoder) expectField(tag uint64) {
	if d.Length() != tag {
		d.Failf("a module's value does not have the fields of its type")
	}
}

// ModuleUint reads a field of a module's value.
func (d *Decoder) ModuleUint() uint64 {
	d.expectField(moduleUint)
	return d.Length()
}

// ModuleDouble reads a field of a module's value.
func (d *Decoder) ModuleDouble() float64 {
	d.expectField(moduleDouble)
	return d.Double()
}

// ModuleString reads a field of a module's value.
func (d *Decoder) ModuleString() []byte {
	d.expectField(moduleString)
	return d.stringUpTo(maxModuleString)
}

// ModuleStringInPieces reads a field of a module's value, as [Decoder.StringInPieces] does a string.
func (d *Decoder) ModuleStringInPieces(most int, visit func(piece []byte, at, length int)) {
	d.expectField(moduleString)
	d.piecesUpTo(maxModuleString, most, visit)
}

// ModuleEnd reads the end of a module's value.
func (d *Decoder) ModuleEnd() { d.expectField(moduleEnd) }

func (d *Decoder) skipModuleFields() {
	for tag := d.Length(); tag != moduleEnd; tag = d.Length() {
		switch tag {
		case moduleInt, moduleUint:
			d.Length()
		case moduleFloat:
			d.take(4)
		case moduleDouble:
			d.Double()
		case moduleString:
			d.String()
			d.Release()
		default:
			d.Failf("a module's field has the unknown tag %d", tag)
		}
	}
}
