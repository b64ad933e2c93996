package rdb

import (
	"encoding/binary"
	"errors"
)

const footerSize = 2 + 8

// ErrFooter means that a payload is damaged, or comes from a later version of the format.
var ErrFooter = errors.New("the payload's version or checksum is wrong")

// AppendFooter closes a payload of DUMP or FUNCTION DUMP, all of which must be in payload.
func AppendFooter(payload []byte, v Version) []byte { return AppendFooterAfter(0, payload, v) }

// AppendFooterAfter is AppendFooter for the rest of a payload, given the checksum of what came before.
func AppendFooterAfter(before Checksum, rest []byte, v Version) []byte {
	rest = binary.LittleEndian.AppendUint16(rest, uint16(v))
	return binary.LittleEndian.AppendUint64(rest, uint64(before.Update(rest)))
}

// CutFooter verifies a payload's footer, and returns what comes before it.
func CutFooter(payload []byte) (body []byte, v Version, err error) {
	end := len(payload) - footerSize
	if end < 0 {
		return nil, 0, ErrFooter
	}
	v = Version(binary.LittleEndian.Uint16(payload[end:]))
	stored := Checksum(binary.LittleEndian.Uint64(payload[end+2:]))
	if !v.isKnown() || stored != notComputed && stored != Checksum(0).Update(payload[:end+2]) {
		return nil, 0, ErrFooter
	}
	return payload[:end], v, nil
}
