package command

import (
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value"
)

// A Pop is a request to take elements from the first of several keys that has any.
type Pop struct {
	Kind  value.Kind
	Back  bool // from the right of a list, or the highest scores
	Count int
	// Take pops from one key and replies, or reports false if the key does not exist. It
	// restates its change as a command that does not block. A closure here would allocate.
	Take func(c *Call, key keyspace.Key, pop Pop) (bool, error)
}

// Parse sets Back and Count from "numkeys key... front|back [COUNT count]", where front and back are keywords.
func (p *Pop) Parse(args [][]byte, front, back string) error {
	keys, err := NumKeys(args[0])
	if err != nil {
		return err
	}
	if keys >= len(args)-1 {
		return ErrSyntax
	}
	if p.Back, err = IsSecond(args[1+keys], front, back); err != nil {
		return err
	}
	options := args[2+keys:]
	if p.Count = 1; len(options) >= 2 && Is(options[0], "COUNT") {
		if p.Count, err = CountOr(options[1], 1, resp.Error("ERR count should be greater than 0")); err != nil {
			return err
		}
		options = options[2:]
	}
	if len(options) > 0 {
		return ErrSyntax
	}
	return nil
}

// IsSecond reports whether an argument, which must be one of two keywords, is the second.
func IsSecond(arg []byte, first, second string) (bool, error) {
	switch {
	case Is(arg, first):
		return false, nil
	case Is(arg, second):
		return true, nil
	}
	return false, ErrSyntax
}

// PopCount parses the count of a command such as LPOP, which may be 0.
func PopCount(arg []byte) (int, error) {
	return CountOr(arg, 0, resp.Error("ERR value is out of range, must be positive"))
}

// PopOrNull pops from the first of the call's keys that exists, or else replies with a null array.
func (c *Call) PopOrNull(pop Pop) error {
	taken, err := c.popFirst(len(c.Keys), pop)
	if !taken && err == nil {
		c.Out.NullArray()
	}
	return err
}

// PopOrBlock pops from the first that exists among so many of the call's keys, or
// else waits for one. The timeout is the argument as it came, in seconds.
func (c *Call) PopOrBlock(keys int, timeout []byte, pop Pop) error {
	limit, err := c.TimeoutSeconds(timeout)
	if err != nil {
		return err
	}
	taken, err := c.popFirst(keys, pop)
	if !taken && err == nil {
		c.Block(Wait{Keys: keys, Timeout: limit, Serve: pop.serve})
	}
	return err
}

func (c *Call) popFirst(keys int, pop Pop) (bool, error) {
	for _, key := range c.Keys[:keys] {
		if taken, err := pop.Take(c, key, pop); taken || err != nil {
			return taken, err
		}
	}
	return false, nil
}

// serve goes on waiting if the key has come to hold another kind of value.
func (p Pop) serve(c *Call, key int) (bool, error) {
	if kind, exists := c.Tx.KindOf(c.Keys[key]); !exists || kind != p.Kind {
		return false, nil
	}
	return p.Take(c, c.Keys[key], p)
}
