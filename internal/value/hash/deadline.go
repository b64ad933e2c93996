package hash

import (
	"encoding/binary"

	"github.com/sorrel-db/sorrel/internal/clock"
)

const (
	// NoDeadline is that of a field that stays.
	NoDeadline clock.Time = 0
	// MaxDeadline is the latest that Redis allows, in the year 4199.
	MaxDeadline clock.Time = 1<<46 - 1

	deadlineSize = 6
)

func readDeadline(b []byte) clock.Time {
	return clock.Time(binary.LittleEndian.Uint16(b[4:]))<<32 | clock.Time(binary.LittleEndian.Uint32(b))
}

func putDeadline(b []byte, at clock.Time) {
	binary.LittleEndian.PutUint16(b[4:], uint16(at>>32))
	binary.LittleEndian.PutUint32(b, uint32(at))
}
