package stringcmd

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"

	"github.com/zeebo/xxh3"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	errDigestLength = resp.Error("ERR must be exactly 16 hexadecimal characters")
	errCompareKind  = resp.Error("ERR Key should be of string type if conditions are specified")
	errComparison   = resp.Error("ERR Invalid condition. Use IFEQ, IFNE, IFDEQ, or IFDNE")
)

// compare reports whether a value passes one of the comparisons with match.
func compare(tx *keyspace.Tx, value []byte, comparison option, match []byte) (bool, error) {
	if comparison.has(optIfEq | optIfNe) {
		return bytes.Equal(value, match) == (comparison == optIfEq), nil
	}
	if len(match) != len(hexDigest{}) {
		return false, errDigestLength
	}
	// At equal lengths, no letter outside ASCII can fold to a hex digit.
	sum := digestOf(tx, value)
	return bytes.EqualFold(sum[:], match) == (comparison == optIfDEq), nil
}

// A hexDigest is the 64-bit XXH3 hash of a string, in lower-case hex.
type hexDigest [16]byte

func digestOf(tx *keyspace.Tx, value []byte) (text hexDigest) {
	tx.Spend(len(value))
	var sum [8]byte
	binary.BigEndian.PutUint64(sum[:], xxh3.Hash(value))
	hex.Encode(text[:], sum[:])
	return text
}

var digest = command.Spec{
	Name:  "DIGEST",
	Arity: command.Exactly(2),
	Flags: command.ReadOnly | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
	Doc: command.Doc{
		Summary:    "Gives the fingerprint (XXH3) that IFDEQ and IFDNE compare a key's string by.",
		Syntax:     "key",
		Complexity: "O(N) for a string of N bytes",
		Since:      "8.4.0",
	},
	Run: runDigest,
}

func runDigest(c *command.Call) error {
	value, found, err := c.Tx.String(c.Keys[0])
	if err != nil {
		return err
	}
	if !found {
		c.Out.Null()
		return nil
	}
	sum := digestOf(c.Tx, value)
	c.Out.Bulk(sum[:])
	return nil
}

var delEx = command.Spec{
	Name:  "DELEX",
	Arity: command.AtLeast(2),
	Flags: command.Write | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Delete).Varying(delExKeyFlags)},
	Doc: command.Doc{
		Summary:    "Deletes a key, if its string passes any given comparison.",
		Syntax:     "key [" + comparisonSyntax + "]",
		Complexity: "O(1), or O(N) to compare a string of N bytes",
		Since:      "8.4.0",
	},
	Run: runDelEx,
}

func delExKeyFlags(args [][]byte) command.KeyFlags {
	if optionsAmong(args[2:]).has(comparisons) {
		return command.RW | command.Delete
	}
	return command.RM | command.Delete
}

func runDelEx(c *command.Call) error {
	key := c.Keys[0]
	if len(c.Args) == 2 {
		c.Out.Flag(c.Tx.Delete(key))
		return nil
	}
	if len(c.Args) != 4 {
		return c.Spec.ErrArity()
	}
	value, found, err := c.Tx.String(key)
	comparison := optionNamed(c.Args[2])
	switch {
	case err != nil:
		return errCompareKind
	case !found:
		c.Out.Int(0)
		return nil
	case !comparison.has(comparisons):
		return errComparison
	}
	passed, err := compare(c.Tx, value, comparison, c.Args[3])
	if err != nil {
		return err
	}
	c.Out.Flag(passed && c.Tx.Delete(key))
	return nil
}
