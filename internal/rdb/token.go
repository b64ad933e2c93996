package rdb

import (
	"strconv"

	"github.com/sorrel-db/sorrel/internal/num"
)

// Fencing tokens are aux fields, which Redis and Valkey pass over wherever they stand.
const (
	auxToken     = "sorrel-token"      // of the key that follows
	auxLastToken = "sorrel-last-token" // the highest that any key has had

	// MaxToken is the highest, so that a double holds each exactly.
	MaxToken = 1<<53 - 1
)

// AppendToken precedes all the rest of a key's record.
func AppendToken(dst []byte, token int64) []byte {
	return AppendAux(dst, auxToken, strconv.FormatInt(token, 10))
}

// AppendLastToken belongs to a file's header.
func AppendLastToken(dst []byte, token int64) []byte {
	return AppendAux(dst, auxLastToken, strconv.FormatInt(token, 10))
}

// ParseToken reports whether text is a fencing token.
func ParseToken(text []byte) (int64, bool) {
	token, ok := num.ParseInt(text)
	return token, ok && token > 0 && token <= MaxToken
}

// LastToken returns the highest fencing token that has been read, or 0.
func (r *Reader) LastToken() int64 { return r.lastToken }

// aux takes a field that precedes a key. Tokens are the reader's own, and the rest go to the hook.
func (r *Reader) aux(name, value []byte, k *Key) {
	if string(name) != auxToken && string(name) != auxLastToken {
		r.Fail(r.hooks.Aux(name, value))
		return
	}
	token, ok := ParseToken(value)
	if !ok {
		r.Failf("%.40q is not a fencing token", value)
		return
	}
	if r.lastToken = max(r.lastToken, token); string(name) == auxToken {
		k.Token = token
	}
}
