// Package bloomcmd has the commands on Bloom filters, with the replies and error
// texts of the RedisBloom module. Some of those texts lack an error code.
package bloomcmd

import (
	"errors"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/bloom"
)

const (
	errNotFound = resp.Error("ERR not found")
	errBadData  = resp.Error("ERR received bad data")
)

// Family returns the Bloom filter commands. Their versions are the module's.
func Family() command.Family {
	return command.Family{
		Group: "bf",
		ACL:   command.ACLBloom,
		Type:  bloom.Type(),
		Specs: []command.Spec{reserve, add, mAdd, insert, exists, mExists, card, info, scanDump, loadChunk},
	}
}

// read opens the filter of a key that must exist.
func read(c *command.Call) (bloom.Filter, error) {
	cell, err := c.Tx.Read(c.Keys[0], value.Bloom)
	switch {
	case err != nil:
		return bloom.Filter{}, err
	case cell.IsEmpty():
		return bloom.Filter{}, errNotFound
	}
	return bloom.Open(cell), nil
}

// refusal returns the reply for an error of package bloom.
func refusal(err error) error {
	switch {
	case errors.Is(err, bloom.ErrFull):
		return resp.Error("ERR non scaling filter is full")
	case errors.Is(err, bloom.ErrTooLarge):
		return resp.Errorf("ERR filter would exceed the limit of %d GiB or %d sub-filters", bloom.MaxBytes>>30, bloom.MaxLayers)
	case errors.Is(err, bloom.ErrObsolete):
		return resp.Error("ERR filters with 32-bit hashes or power-of-two sizes are not supported")
	case errors.Is(err, bloom.ErrOffset):
		return resp.Error("ERR invalid offset - no link found")
	case errors.Is(err, bloom.ErrOverrun):
		return resp.Error("ERR invalid chunk - Too big for current filter")
	}
	return errBadData
}
