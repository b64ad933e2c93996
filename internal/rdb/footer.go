package rdb

import (
	"encoding/binary"
	"errors"
)

const footerSize = 2 + 8

// ErrFooter means that a payload is damaged, or comes from a later version of the format.
var ErrFooter = errors.New("the payload's version or checksum is wrong")

// AppendFooter closes a payload of DUMP or FUNCTION DUMP, all of which must be in payload.
func AppendFooter(payload []byte, v Version) []byte {
	payload = binary.LittleEndian.AppendUint16(payload, uint16(v))
	return binary.LittleEndian.AppendUint64(payload, uint64(Checksum(0).Update(payload)))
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
