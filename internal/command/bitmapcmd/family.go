// Package bitmapcmd has the commands that treat a string as an array of bits.
//
// Package bitmap does the arithmetic. The handlers here check every argument before
// they look at a key, as Redis does, and grow a string only once, before they write to it.
package bitmapcmd

import "github.com/sorrel-db/sorrel/internal/command"

// Family returns the bitmap commands.
func Family() command.Family {
	fields := new(fielder)
	return command.Family{
		Group: "bitmap",
		ACL:   command.ACLBitmap,
		Specs: []command.Spec{getBit, setBit, bitCount, bitPos, bitOp, fields.bitField(), fields.bitFieldRO()},
	}
}
