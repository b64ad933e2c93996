// Package hexid makes and recognizes the IDs that Redis gives to a run, a history, a node or a task: 40 hexadecimal digits.
package hexid

import (
	"crypto/rand"
	"encoding/hex"
)

// Length is the number of digits.
const Length = 40

// New returns a random ID.
func New() string {
	var id [Length / 2]byte
	_, _ = rand.Read(id[:]) // it never fails
	return hex.EncodeToString(id[:])
}

// IsValid accepts either letter case.
func IsValid(text string) bool {
	_, err := hex.DecodeString(text)
	return err == nil && len(text) == Length
}
