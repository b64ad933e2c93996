package rdb

import "hash/crc64"

// A Checksum is the CRC-64 of the bytes so far. That of none is 0.
type Checksum uint64

// notComputed in a file or a payload asks for no check.
const notComputed Checksum = 0

const polynomial = 0x95AC9329AC4BC9B5 // Jones's, with its bits reversed

var crcTable = crc64.MakeTable(polynomial)

// Update returns the checksum after further bytes.
func (c Checksum) Update(p []byte) Checksum {
	c, p = c.fold(p)
	return c.lookUp(p)
}

// lookUp undoes the inversions that hash/crc64 makes and Redis does not.
func (c Checksum) lookUp(p []byte) Checksum { return Checksum(^crc64.Update(^uint64(c), crcTable, p)) }
