package command

import (
	"bytes"
	"math"

	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// Errors that many commands give.
const (
	ErrSyntax  = resp.Error("ERR syntax error")
	ErrNotInt  = resp.Error("ERR value is not an integer or out of range")
	ErrDBRange = resp.Error("ERR DB index is out of range")
	ErrNoKey   = resp.Error("ERR no such key")

	ErrNotFloat  = resp.Error("ERR value is not a valid float")
	ErrOverflow  = resp.Error("ERR increment or decrement would overflow")
	ErrNotFinite = resp.Error("ERR increment would produce NaN or Infinity")
)

// caseBit tells a lower-case ASCII letter from its capital.
const caseBit = 0x20

// Is reports whether an argument is a keyword, which is given in upper case, in any letter case.
func Is(arg []byte, keyword string) bool {
	if len(arg) != len(keyword) {
		return false
	}
	for i, b := range arg {
		if b != keyword[i] && (b-'a' > 'z'-'a' || b-caseBit != keyword[i]) {
			return false
		}
	}
	return true
}

// Int parses an argument as an integer.
func Int(arg []byte) (int64, error) {
	n, ok := num.ParseInt(arg)
	if !ok {
		return 0, ErrNotInt
	}
	return n, nil
}

// CountOr parses a count that has a lower bound, and gives one refusal for any other argument.
func CountOr(arg []byte, least int64, refusal error) (int, error) {
	n, ok := num.ParseInt(arg)
	if !ok || n < least {
		return 0, refusal
	}
	return int(n), nil
}

// NumKeys parses the count of the keys that follow it.
func NumKeys(arg []byte) (int, error) {
	return CountOr(arg, 1, resp.Error("ERR numkeys should be greater than 0"))
}

// CountLimit parses the LIMIT at which a command stops counting. It may be 0, for none.
func CountLimit(arg []byte) (int, error) {
	return CountOr(arg, 0, resp.Error("ERR LIMIT can't be negative"))
}

// SizeOf returns the number of bytes in some words.
func SizeOf(words [][]byte) (size int) {
	for _, word := range words {
		size += len(word)
	}
	return size
}

// UntilNUL returns what Redis sees of an argument where it treats it as a C string.
func UntilNUL(arg []byte) []byte {
	head, _, _ := bytes.Cut(arg, []byte{0})
	return head
}

const errInt32Range = resp.Error("ERR value is out of range, value must between -2147483648 and 2147483647")

// ParseDB parses an argument as the index of a database that exists.
func (c *Call) ParseDB(arg []byte) (int, error) {
	db, err := Int(arg)
	switch {
	case err != nil:
		return 0, err
	case db < math.MinInt32 || db > math.MaxInt32:
		return 0, errInt32Range
	case db < 0 || db >= int64(c.Server.Keyspace.Databases()):
		return 0, ErrDBRange
	}
	return int(db), nil
}

// MaxRoom is the most that [Room] finds on the stack.
const MaxRoom = 256

// Room returns an empty slice with room for n items, such as those that a handler parses from its
// arguments. It is inlined, so unless they are very many, or the slice escapes, it is on the caller's stack.
func Room[T any](n int) []T {
	const few = 16 // two sizes, since the room must be cleared
	switch {
	case n <= few:
		return make([]T, 0, few)
	case n <= MaxRoom:
		return make([]T, 0, MaxRoom)
	}
	return make([]T, 0, n)
}

// IntWithin parses an argument that has bounds, and names it if it is refused.
func IntWithin(arg []byte, name string, least, most int64) (int64, error) {
	n, err := Int(arg)
	if err == nil && (n < least || n > most) {
		err = resp.Errorf("ERR %s must be from %d to %d", name, least, most)
	}
	return n, err
}

// Quote returns an argument as an error message shows it: up to its first NUL, as in Redis, and at most 64 kB.
func Quote(arg []byte) []byte { return clip(arg, 64<<10) }

func clip(arg []byte, limit int) []byte { return UntilNUL(arg[:min(len(arg), limit)]) }

// Strings returns copies of some arguments.
func Strings(args [][]byte) []string {
	all := make([]string, len(args))
	for i, arg := range args {
		all[i] = string(arg)
	}
	return all
}
